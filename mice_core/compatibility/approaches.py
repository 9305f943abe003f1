"""Three ways to impute for one analysis, run on the same table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd

from mice_core.compatibility.structure import for_new_joint
from mice_core.errors import InputError
from mice_core.joint import Layout, model_for
from mice_core.plan import Plan
from mice_core.sampler import Progress

APPROACHES = ("Analysis variables only", "With auxiliaries", "Separate conditionals")


def approach_plans(layout: Layout) -> dict[str, Plan]:
    """The plan itself is one of the last two. The other keeps the user's own models, and leaves the rest open."""
    if layout.analysis is None:
        raise InputError("The plan states no analysis, so there are no estimates to compare.")
    plan, changes = layout.plan, {}
    for name in plan.variables.keys() & layout.usable:
        # Predictors chosen for one joint do not suit the other: a covariate's own model has the outcome, or not.
        changes[name] = {"predictors": None}
        if name in layout.incomplete and not model_for(layout.columns[name], plan.variable(name)).has_density:
            changes[name]["model"] = None
    other = for_new_joint(plan).updated({"analysis": {"compatible": not layout.is_compatible}, "variables": changes})
    compatible, separate = (plan, other) if layout.is_compatible else (other, plan)
    return dict(zip(APPROACHES, (_without_auxiliaries(layout, compatible), compatible, separate)))


def _without_auxiliaries(layout: Layout, plan: Plan) -> Plan:
    """What defines or bounds a variable of the analysis stays."""
    assert layout.analysis
    needed = [*layout.analysis.names, *filter(None, [plan.by, layout.analysis.plan.weights])]
    for name in needed:  # grows as it goes
        inputs = (layout.derived.get(name), layout.conditions.get(name), *layout.row_bounds(name))
        needed += [other for computed in inputs if computed for other in computed.names if other not in needed]
    changes: dict[str, dict[str, Any]] = {}
    for name in layout.usable:
        if name not in needed:
            changes[name] = dict.fromkeys(plan.variable(name).model_fields_set) | {"role": "ignore"}
        elif listed := plan.variable(name).predictors:
            changes[name] = {"predictors": [t.text for t in layout.bound(list(listed)) if set(t.names) <= set(needed)]}
    return plan.updated({"variables": changes})


def compare_approaches(layout: Layout, impute: Callable[..., Any], progress: Progress | None = None) -> pd.DataFrame:
    """A row for each approach and term: estimate, ci_low, ci_high, width, mc_error, has_settled.

    `impute(plan, progress=...)` gives a result, as `functools.partial(mice_core.impute, table, m=20)` does.
    """
    tables = []
    for done, (approach, plan) in enumerate(approach_plans(layout).items()):

        def report(share: float, text: str, done: int = done, approach: str = approach) -> None:
            if progress:
                progress((done + share) / len(APPROACHES), f"{approach}: {text}")

        try:
            result = impute(plan, progress=report)
            pooled = result.pool()[["estimate", "ci_low", "ci_high", "mc_error"]].rename_axis("term").reset_index()
        except InputError as error:
            raise InputError(f"The approach '{approach}' cannot be run on this table. {error}") from None
        pooled.attrs = {}
        width = pooled["ci_high"] - pooled["ci_low"]
        tables.append(pooled.assign(approach=approach, width=width, has_settled=result.settling.all_settled))
    return pd.concat(tables, ignore_index=True)
