"""Hide observed values the way the real ones went missing, impute them under the same plan, and compare.

The hidden values are missing at random by construction, so a rehearsal tests the models and not that assumption.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from mice_core.arrays import Array, Generator
from mice_core.checks.run import Refit, Run, generator
from mice_core.checks.runs import beside, estimates_of
from mice_core.errors import InputError
from mice_core.evidence import chance_of_missing
from mice_core.joint import Layout, compile_joint, support_of
from mice_core.sampler import Chain, Progress

AS_RUN, REIMPUTED, COMPLETE_CASES = "Before hiding", "Hidden, then imputed", "Hidden, complete cases"
_IMPUTATIONS = 10
_LARGEST_CHANCE = 0.6  # so that every kind of row keeps some observed values
_LARGEST_SHARE = 0.4  # of a variable's observed values
_TOGETHER = 0.5  # the correlation of two variables' gaps above which they are hidden in the same rows
_FEWEST_TO_JUDGE = 20


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """`variables` has a row for each variable with hidden values:

    hidden (how many); bias (imputed less true mean in standard deviations, or the largest error of a level's share);
    spread (imputed over true standard deviation); covered (the share of true values within their imputations' range)
    and expected (that share under a right model); verdict; is_missed.
    """

    variables: pd.DataFrame
    values: pd.DataFrame  # variable, label (a percentile or level), imputation, true, imputed (quantiles or shares)
    estimates: pd.DataFrame  # as `beside` gives them


def rehearse(run: Run, seed: int = 1, progress: Progress | None = None, **processes: Any) -> Rehearsal:
    """`run` is a `Result`. `processes` are the `workers` and `executor` of `impute`."""
    rng, reference = generator(seed), estimates_of(run)
    hidden = _hidden(run, rng)
    if not any(cells.any() for cells in hidden.values()):
        raise InputError("There is nothing to rehearse: the table has no gaps, or too few values to hide any.")
    layout = _without(run.layout, hidden)
    start = replace(cast(Any, run), layout=layout, joint=compile_joint(layout), chains=(Chain(seed, 0),))
    again: Run = start.extended(_IMPUTATIONS, run.iterations, progress=progress, **processes)

    recovered = [_recovered(run, again, name, cells, rng) for name, cells in hidden.items() if cells.any()]
    tables = {AS_RUN: reference, REIMPUTED: estimates_of(again)}
    with suppress(InputError):  # no analysis, or too few complete rows
        tables[COMPLETE_CASES] = again.complete_cases()
    variables = pd.DataFrame([summary for summary, _ in recovered]).set_index("variable")
    return Rehearsal(variables, pd.concat([values for _, values in recovered], ignore_index=True), beside(tables))


def _hidden(run: Run, rng: Generator) -> dict[str, Array]:
    """Masks of the cells to hide. A censored cell can be hidden too, or being hidden would tell about the value."""
    layout, values = run.layout, Refit(run).values
    hidden: dict[str, Array] = {}
    leaders: list[tuple[Array, Array]] = []  # a variable's gaps, and the random numbers that hide its cells
    for name in layout.incomplete:
        column, steps = layout.columns[name], run.joint.steps_of(name)
        gaps, recorded = layout.gaps(name) & ~column.is_censored, layout.seen(name) | column.is_censored
        if not (steps and gaps.any() and recorded.sum() >= _FEWEST_TO_JUDGE):
            continue
        rows, chance = np.flatnonzero(gaps | recorded), np.zeros(layout.size)
        chance[rows] = np.minimum(chance_of_missing(layout, steps[0], values, rows), _LARGEST_CHANCE)
        chance *= min(1, _LARGEST_SHARE / chance[recorded].mean())
        luck = next((luck for other, luck in leaders if np.corrcoef(gaps, other)[0, 1] > _TOGETHER), None)
        if luck is None:
            leaders.append((gaps, luck := rng.random(layout.size)))
        hidden[name] = recorded & (luck < chance)
        if layout.clusters is not None and layout.is_drawn_by_cluster(name):
            hidden[name] = np.isin(layout.clusters, layout.clusters[hidden[name] & layout.first_rows])
    return hidden


def _without(layout: Layout, hidden: dict[str, Array]) -> Layout:
    """What derives from a hidden value, or applies because of it, is hidden with it."""
    columns = dict(layout.columns)
    for name, cells in hidden.items():
        for other in (name, *layout.dependants(name)):
            column = columns[other]
            censored = None if column.censored is None else np.where(cells, np.nan, column.censored)
            columns[other] = replace(column, values=np.where(cells, np.nan, column.values), censored=censored)
    return replace(layout, columns=columns)


@np.errstate(all="ignore")
def _recovered(run: Run, again: Run, name: str, cells: Array, rng: Generator) -> tuple[dict[str, Any], pd.DataFrame]:
    column = run.layout.columns[name]
    limits = support_of(column, run.plan.variable(name)).measured  # beyond them, only the side is known
    true = run.values(0, name)[cells].clip(*limits)
    drawn = np.array([again.values(i, name)[cells] for i in range(again.m)]).clip(*limits)
    count, m = len(true), again.m
    if column.levels:
        labels = list(map(str, column.levels))
        levels = np.arange(len(labels))[:, None]
        truths, each = (
            (true == levels).mean(axis=1),
            [(row == levels).sum(axis=1) / np.isfinite(row).sum() for row in drawn],
        )
        errors = np.mean(each, axis=0) - truths
        bias, spread, covered = errors[np.abs(errors).argmax()], np.nan, np.nan
        faults = {"shares are off": abs(bias) > max(0.05, 2 / np.sqrt(count))}
    else:
        shares = np.linspace(0.025, 0.975, 20)
        labels = [f"{share:.1%}" for share in shares]
        truths, each = np.quantile(true, shares), list(np.nanquantile(drawn, shares, axis=1).T)
        unit = column.observed.std()
        bias, spread = (np.nanmean(drawn) - true.mean()) / unit, np.nanstd(drawn) / true.std()
        noise = np.sqrt(2 * max(true.var(), np.nanvar(drawn)) / count) / unit
        # Under a right model the true value's rank among its draws is uniform, once ties are broken at random.
        drawn = np.where(np.isnan(drawn), true, drawn)
        rank = (drawn < true).sum(axis=0) + rng.integers((drawn == true).sum(axis=0) + 1)
        covered = np.mean((rank > 0) & (rank < m))
        slack = max(0.06, 1.3 / np.sqrt(count))
        faults = {
            "too high" if bias > 0 else "too low": abs(bias) > max(0.1, 3 * noise),
            "too narrow": covered < (m - 1) / (m + 1) - slack,
            "too wide": covered > (m - 1) / (m + 1) + slack,
        }
        below = [
            np.searchsorted(np.sort(values), truths, side="right") / values.size for values in (true, drawn.ravel())
        ]
        is_unlike = np.abs(below[0] - below[1]).max() > max(0.08, 1.7 / np.sqrt(count))  # Kolmogorov's 1% point
        faults["of another shape"] = is_unlike and not any(faults.values())
    found = [fault for fault, holds in faults.items() if holds and count >= _FEWEST_TO_JUDGE]
    verdict = " and ".join(found).capitalize() or ("Recovered" if count >= _FEWEST_TO_JUDGE else "Too few to judge")
    summary = {"variable": name, "hidden": count, "bias": bias, "spread": spread, "covered": covered}
    summary |= {"expected": (m - 1) / (m + 1), "verdict": verdict, "is_missed": bool(found)}
    values = {"label": labels * m, "imputation": np.repeat(np.arange(m) + 1, len(labels)), "true": np.tile(truths, m)}
    return summary, pd.DataFrame({"variable": name, **values, "imputed": np.ravel(each)})
