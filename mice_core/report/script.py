"""A short program that gives a result again. Users' text enters it only as Python literals."""

from __future__ import annotations

import math
from typing import Any

from mice_core.study import Study

_SCRIPT = '''"""Reproduce a multiple imputation made with MICE Workbench.

    python reproduce.py [study.mice, or the data file]

The data come from the study file, as they were when imputed. A data file is read with the default options.
"""

import sys

import mice_core as mc

# The numbers are identical under these versions, on the same kind of processor.
SOFTWARE = {software}

PLAN = {plan}

if __name__ == "__main__":
    source = sys.argv[1] if len(sys.argv) > 1 else "study.mice"
    table = mc.Study.load(source).result.table if source.endswith(".mice") else mc.read_table(source)
    result = mc.impute(table, PLAN, m={m}, iterations={iterations}, seed={seed})
'''
_POOL = "    print(result.pool().to_csv())\n"
_MEANS = "    for name in result.layout.incomplete:\n        print(result.means(name).to_csv())\n"
_SENSITIVITY = "    print(result.sensitivity().table.to_csv())\n"


def script(study: Study) -> str:
    result, curve = study.require_result(), study.current_sensitivity
    # That a model was only assumed keeps its draws near the observed values, and so bears on the numbers.
    remarks = {
        name: {"assumed": ["model"] if "model" in (variable.assumed or ()) else None, "reason": None}
        for name, variable in result.plan.variables.items()
    }
    plan = result.plan.updated({"variables": remarks, "sensitivity": None})
    if curve:
        asked = {"variable": curve.variable, "deltas": curve.deltas, "where": curve.where, "term": curve.term}
        plan = plan.updated({"sensitivity": asked})
    head = _SCRIPT.format(
        software=_literal(dict(result.software)),
        plan=_literal(plan.to_dict()),
        m=result.m,
        iterations=result.iterations,
        seed=result.seed,
    )
    return head + (_POOL if plan.analysis else _MEANS) + (_SENSITIVITY if curve else "")


def _literal(value: Any, depth: int = 0) -> str:
    """Python source for a plan's content, with a line for each variable."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, dict):
        return repr(value)
    entries = [f"{key!r}: {_literal(inner, depth + 1)}" for key, inner in value.items()]
    if not any(isinstance(inner, dict) for inner in value.values()):
        return f"{{{', '.join(entries)}}}"
    indent = "    " * depth
    return "{\n" + "".join(f"{indent}    {entry},\n" for entry in entries) + indent + "}"
