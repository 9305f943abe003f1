"""What was done to the table, or left undone, so that no gap stays and no value changes without a word."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mice_core.checks.run import Run
from mice_core.columns import MANY_LEVELS
from mice_core.findings import Finding, Remedy
from mice_core.words import counted

MISSING_AT_RANDOM = Finding(
    None,
    "missing_at_random",
    "note",
    "No check can show that values are missing at random. The imputations assume that, given the other columns, "
    "a value's being missing says nothing more about it.",
    Remedy("See how far the conclusions hold if that is untrue, with a sensitivity analysis."),
    size=-1.0,
)


def record(run: Run) -> Iterator[Finding]:
    layout = run.layout
    yield from run.joint.repairs
    for position, (name, column) in enumerate(layout.columns.items()):
        variable = run.plan.variable(name)
        if name not in layout.usable:
            yield from _set_aside(run, name, int(run.table.iloc[:, position].isna().sum()))
            continue
        if column.missing.any() and (left := int(np.isnan(run.values(0, name)).sum())):
            why = f"unless {variable.only_if}" if variable.only_if else "where a variable that it derives from does not"
            message = f"{name} stays empty in {counted(left, 'row')}: it does not apply {why}."
            remedy = Remedy("If it has a natural value there, such as 0, state that as its value otherwise.")
            yield Finding(name, "structural_gaps", "note", message, remedy)
        if censored := int(column.is_censored.sum()):
            message = (
                f"In {counted(censored, 'row')}, {name} was only known to lie beyond a limit. "
                "Those entries are replaced by values drawn beyond it."
            )
            remedy = Remedy("Report this, as the shape beyond a limit is the model's assumption.")
            yield Finding(name, "censored_cells", "note", message, remedy)
        assumed = variable.assumed or ()
        if name in layout.incomplete and "predictors" in assumed and "model" not in assumed:
            used = {other for term in run.joint.factors[name][0].terms for other in term.names}
            if dropped := [other for other in layout.may_predict(name) if other not in used]:
                message = (
                    f"The table has too many columns for the observed values of {name}, so its model keeps the "
                    f"{len(used)} most useful and leaves out {len(dropped)}."
                )
                yield Finding(name, "repair", "note", message, Remedy("List its predictors to choose them yourself."))


def _set_aside(run: Run, name: str, gaps: int) -> Iterator[Finding]:
    reason = run.layout.columns[name].set_aside or "the analysis's cluster"
    message = f"{name} is {reason}, so it is carried through unchanged and predicts nothing."
    if gaps:
        message += f" It keeps its {counted(gaps, 'gap')}."
    is_chosen = run.plan.variable(name).role == "ignore"
    remedy = Remedy("If it should take part, " + ("give it another role." if is_chosen else "state its kind."))
    is_unexpected = gaps and reason in ("constant", MANY_LEVELS)  # nobody expects remarks or dates to be imputed
    yield Finding(name, "set_aside", "caution" if is_unexpected else "note", message, remedy)
