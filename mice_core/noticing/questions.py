"""Every check, gathered."""

from __future__ import annotations

from itertools import chain

import pandas as pd

from mice_core.findings import Finding, ranked
from mice_core.noticing.conditions import column_bounds, skip_patterns
from mice_core.noticing.derived import derived_variables, relations
from mice_core.noticing.design import clusters, survey_weights
from mice_core.noticing.entries import coded_categories, missing_codes, written_limits
from mice_core.noticing.piles import ceilings, detection_limits, heaping, top_codes
from mice_core.noticing.recoded import filled_bands
from mice_core.noticing.view import View
from mice_core.plan import Plan

_CHECKS = (
    missing_codes,
    coded_categories,
    written_limits,
    detection_limits,
    top_codes,
    ceilings,
    heaping,
    filled_bands,
    skip_patterns,
    clusters,
    survey_weights,
)


def notice(table: pd.DataFrame, plan: Plan | None = None) -> list[Finding]:
    """The questions that the table raises and the plan leaves open. A finding's remedy answers "yes"."""
    if table.empty:
        return []
    view = View(table, plan or Plan())
    found = relations(view)
    bounds = column_bounds(view, [relation.names for relation in found])
    asked = chain(*(check(view) for check in _CHECKS), derived_variables(found), bounds)
    declined = view.plan.declined or {}
    return ranked(one for one in asked if one.kind not in declined.get(str(one.variable), ()))
