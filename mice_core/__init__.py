"""MICE Workbench: choose and check multiple-imputation models.

Names load on first use, so that the command line answers at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mice_core.advice import suggest
    from mice_core.errors import InputError
    from mice_core.findings import Finding
    from mice_core.plan import Plan
    from mice_core.result import Result, impute
    from mice_core.study import Study
    from mice_core.tables import read_table

__version__ = "0.1.0"
__all__ = ["Finding", "InputError", "Plan", "Result", "Study", "impute", "read_table", "suggest"]

_HOMES = {
    "Finding": "findings",
    "InputError": "errors",
    "Plan": "plan",
    "Result": "result",
    "Study": "study",
    "impute": "result",
    "read_table": "tables",
    "suggest": "advice",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mice_core' has no attribute '{name}'")
    return getattr(import_module(f"mice_core.{_HOMES[name]}"), name)
