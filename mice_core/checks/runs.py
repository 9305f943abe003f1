"""Runs side by side: what their plans say differently, and what that did."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mice_core.checks.contrast import imputed_variables
from mice_core.checks.run import Run

_INTERVAL = ["estimate", "std_error", "ci_low", "ci_high"]


def estimates_of(run: Run) -> pd.DataFrame:
    """The analysis's coefficients or, without one, the imputed variables' means and shares."""
    if run.plan.analysis:
        return run.pool()[_INTERVAL]
    tables = []
    for name in imputed_variables(run):
        means = run.means(name)
        labels = [f"share of {name} = {level}" for level in run.layout.columns[name].levels] or [f"mean of {name}"]
        tables.append(means[_INTERVAL].set_axis(labels))
    return pd.concat(tables) if tables else pd.DataFrame(columns=_INTERVAL, dtype=float)


def beside(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """term, source and the estimates; `shift`, `low` and `high` are in standard errors from the first table's."""
    reference = next(iter(tables.values()))
    reference = reference[reference["std_error"] > 0]
    frames = []
    for source, table in tables.items():
        shared = table.loc[reference.index.intersection(table.index, sort=False), _INTERVAL]
        centre, unit = (reference.loc[shared.index, key] for key in ("estimate", "std_error"))
        moved = {to: (shared[of] - centre) / unit for to, of in zip(("shift", "low", "high"), np.delete(_INTERVAL, 1))}
        frames.append(shared.assign(source=source, **moved).rename_axis("term").reset_index())
    return pd.concat(frames, ignore_index=True)


def plan_changes(before: Run, after: Run) -> pd.DataFrame:
    """A row for each choice that differs: of, choice, before, after."""
    old, new = _choices(before), _choices(after)
    rows = []
    for key in dict.fromkeys([*old, *new]):
        a, b = old.get(key), new.get(key)
        if a != b:
            if isinstance(a, list) and isinstance(b, list) and set(a) != set(b):  # only what is not in both
                a, b = [item for item in a if item not in b], [item for item in b if item not in a]
            rows.append((*key, _worded(a), _worded(b)))
    return pd.DataFrame(rows, columns=["of", "choice", "before", "after"])


def _choices(run: Run) -> dict[tuple[str, str], Any]:
    plan = run.plan.to_dict()
    choices = {("analysis", key): value for key, value in plan.get("analysis", {}).items()}
    for name, keys in plan["variables"].items():
        choices |= {(name, key): value for key, value in keys.items() if key not in ("assumed", "reason")}
    return choices | {("run", "by"): run.plan.by, ("run", "m"): run.m, ("run", "iterations"): run.iterations}


def _worded(value: Any) -> str:
    return "–" if value in (None, []) else ", ".join(map(str, value)) if isinstance(value, list) else str(value)
