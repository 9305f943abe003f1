"""The versions that a result's numbers depend on."""

import platform
from functools import cache
from importlib.metadata import version

from mice_core import __version__


@cache
def installed() -> dict[str, str]:
    libraries = {name: version(name.lower()) for name in ("NumPy", "SciPy", "pandas", "statsmodels")}
    return {"MICE Workbench": __version__, "Python": platform.python_version(), **libraries}
