"""Whether the run was long enough, and had enough imputations."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mice_core.checks.run import Run, gap_share
from mice_core.errors import InputError
from mice_core.findings import Finding, Remedy, Severity
from mice_core.sampler.run import BLOCK
from mice_core.sampler.settling import LARGEST_RHAT
from mice_core.words import counted, listing

_MOST_ITERATIONS = 5_000
_MOST_IMPUTATIONS = 1_000
_ENOUGH_ITERATIONS = 40
_FEWEST_IMPUTATIONS = 20
_MANY_GAPS = 0.1


def unsettled(run: Run) -> Iterator[Finding]:
    steps = run.joint.steps
    if len(run.joint.imputed) == 1 and not any(step.later or step.censored is not None for step in steps):
        return  # each iteration is a fresh draw, with nothing to forget
    longer = min(max(2 * run.iterations, _ENOUGH_ITERATIONS), _MOST_ITERATIONS)
    remedy = Remedy(f"Run longer: {longer:,} iterations.", settings={"iterations": longer})
    if run.iterations < (4 if run.m > 1 else 8):
        message = f"{counted(run.iterations, 'iteration')} cannot show that the chains have forgotten their start."
        yield Finding(None, "unsettled_chains", "problem", message, remedy, size=1.0)
    elif not (settling := run.settling).all_settled:
        late = [settling.quantities[i] for i in np.flatnonzero(settling.is_watched & ~settling.is_settled)]
        statistic, names = late[0][0], [name for _, name in late]
        message = (
            f"After {run.iterations:,} iterations the chains still disagree or drift in the {statistic} of "
            f"{listing(names)}. Estimates may depend on where they started."
        )
        yield Finding(names[0] if statistic == "mean" else None, "unsettled_chains", "problem", message, remedy, size=1)
    elif run.iterations < BLOCK:
        message = f"The chains agree, but {run.iterations} iterations are too few to show a slow drift."
        yield Finding(None, "unsettled_chains", "note", message, remedy)
    elif names := _unsettled_aside(run):
        message = (
            f"The analysis's coefficients have settled, but the chains still disagree on the mean of {listing(names)}. "
            "That matters for a further analysis or a description."
        )
        yield Finding(names[0], "unsettled_chains", "caution", message, remedy, size=0.1)


def _unsettled_aside(run: Run) -> list[str]:
    """Variables with enough gaps to matter. Only R-hat counts: among many, some would seem to drift by chance."""
    settling = run.settling
    late = (quantity for quantity, rhat in zip(settling.quantities, settling.rhat) if rhat > LARGEST_RHAT)
    return [name for statistic, name in late if statistic == "mean" and gap_share(run.layout, name) > _MANY_GAPS]


def too_few_imputations(run: Run) -> Iterator[Finding]:
    def more(m: int) -> Remedy:
        return Remedy(f"Make {m:,} imputations.", settings={"m": m})

    if run.m == 1:
        message = "One imputation cannot show how uncertain the imputed values are, so nothing can be pooled."
        yield Finding(None, "too_few_imputations", "problem", message, more(_FEWEST_IMPUTATIONS), size=0.9)
        return
    try:
        needed = min(run.imputations_needed(), _MOST_IMPUTATIONS)
    except InputError as error:
        remedy = Remedy("Change the analysis, or the model of the variable that it names.")
        yield Finding(None, "analysis_failed", "problem", str(error), remedy, size=2.0)
        return
    if run.m < _FEWEST_IMPUTATIONS < needed:  # the figure rests on so few that it is mostly a safety margin
        message = f"{run.m} imputations are a first look, and too few for steady standard errors."
        yield Finding(None, "too_few_imputations", "caution", message, more(_FEWEST_IMPUTATIONS))
    elif needed > run.m:
        enough = min(-(-needed // 10) * 10, _MOST_IMPUTATIONS)
        message = (
            f"With {run.m} imputations, standard errors may change by more than 5% with another seed. "
            f"About {enough:,} would hold them steady."
        )
        severity: Severity = "caution" if needed > 2 * run.m else "note"
        yield Finding(None, "too_few_imputations", severity, message, more(enough))
