"""Impute again with one variable's gaps shifted by δ inside the chains, and pool at each δ."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula import Expression, expression
from mice_core.formula.expressions import column_named
from mice_core.inference import RATIO_NAMES
from mice_core.joint import Shift
from mice_core.plan import Sensitivity
from mice_core.result import Result
from mice_core.sampler import Chain, Conditional, Progress, run_chains
from mice_core.sampler.run import BLOCK, Executor
from mice_core.sensitivity.curve import Curve

_STEPS = (-2, -1, 0, 1, 2)
_STEP_IN_SDS = 0.6
_ROUND = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def refusal(result: Result, name: str) -> str | None:
    """Why this column's gaps cannot be shifted."""
    layout = result.layout
    column = column_named(name, layout.columns)
    if name in layout.derived:
        return f"'{name}' is computed from {', '.join(layout.sources((name,)))}. Shift one of those."
    if name not in result.joint.imputed:
        return f"'{name}' has no imputed values to shift."
    if len(column.levels) > 2 and column.kind == "nominal":
        return (
            f"'{name}' is nominal: its levels have no higher or lower, so δ has no direction. "
            "If they do have an order, make it ordinal."
        )
    if len(column.levels) > 2 and "nominal" in result.joint.factors[name][0].model.kinds:
        return f"The model of '{name}' ignores the order of its levels, so δ has no direction. Use the ordinal model."
    return None


def shiftable(result: Result) -> list[str]:
    """The analysis's own variables first, then those with the most gaps."""
    layout, imputed = result.layout, result.joint.imputed
    analysed = {*layout.outcomes, *layout.covariates}
    names = [name for name in imputed if not refusal(result, name)]
    return sorted(names, key=lambda name: (name not in analysed, -len(imputed[name][1])))


def scale_of(result: Result, name: str) -> str:
    return result.joint.factors[name][0].model.scale


@np.errstate(all="ignore")
def default_deltas(result: Result, name: str) -> tuple[float, ...]:
    """Round steps, each worth about 0.6 standard deviations of what the model leaves unexplained.

    Every model has its own scale, so the step is found by trying it on the fitted distribution.
    """
    step = next(step for step in result.joint.steps if step.own.name == name)
    rng = np.random.default_rng(0)
    conditional = Conditional.fitted(result.workspace(0), step, rng.choice(step.rows, 2_000))
    scores, location = rng.standard_normal(2_000).clip(-2, 2), conditional.indices[0].copy()
    start = conditional.own().value(scores)
    wanted = np.nanmean(conditional.own().value(scores + _STEP_IN_SDS) - start)
    spread = math.log10(result.layout.columns[name].observed.std() or 1)
    powers = range(math.floor(min(spread, 0)) - 3, math.ceil(max(spread, 0)) + 1)
    moves = {}
    for size in (float(f"{digits}e{power}") for power in powers for digits in _ROUND):
        conditional.indices[0] = location + size
        moves[size] = np.nan_to_num(np.nanmean(conditional.own().value(scores) - start))
        if moves[size] >= wanted:
            break
    else:  # bounds keep the values from moving that far
        size = next(size for size, move in moves.items() if move >= max(moves.values()) / 3)
    return tuple(float(f"{size * multiple:.3g}") for multiple in _STEPS)


def trace_curve(
    result: Result,
    asked: Sensitivity,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Curve:
    """Each δ repeats the main run from the same seed, shifted from where they part. δ = 0 is the main run itself."""
    name, layout = asked.variable, result.layout
    if reason := refusal(result, name):
        raise InputError(reason)
    where = _condition(result, asked)
    picked = _picked(result, name, where)
    if not picked.any():
        raise InputError(f"No gap of '{name}' lies where {asked.where}.")
    column = layout.columns[name]
    unit, factor = "levels" if column.levels else "", 1
    if len(column.levels) == 2:
        unit, factor = f"percentage points of '{column.levels[1]}'", 100

    def level(run: Result) -> float:
        return factor * float(np.nanmean(run.imputed(name)[1][_picked(run, name, where)]))

    def pooled(run: Result, delta: float) -> pd.DataFrame:
        return _estimates(run, name).assign(delta=delta, shift=level(run) - level(result))

    curve = Curve(
        variable=name,
        where=asked.where,
        term="",
        estimates=pooled(result, 0.0),
        scale=scale_of(result, name),
        unit=unit,
        ratio_name=RATIO_NAMES.get(layout.analysis.family) if layout.analysis else None,
        cells=round(picked.sum() / result.m),
        sd=factor * float(column.observed.std()),
        run=result.digest,
    )
    curve = curve.following(asked.term or _nearest_term(result, name, where) or curve.terms[-1])
    deltas = sorted({float(delta) for delta in asked.deltas or default_deltas(result, name)} - {0.0})
    tables = [curve.estimates]
    shared = _shared_iterations(result)
    own = result.iterations - shared

    def advanced(chains: Sequence[Chain], goal: int, done: int, delta: float = 0.0) -> Sequence[Chain]:
        def told(share: float, _: str) -> None:
            text = f"Imputing with δ = {delta:g}, run {done + 1} of {len(deltas)}" if delta else "Starting the chains"
            if progress:
                progress(min((share * goal + done * own) / (shared + len(deltas) * own), 1), text)

        shift, cores = Shift(name, delta, where) if delta else None, workers or os.cpu_count() or 1
        return run_chains(result.joint, chains, goal, shift=shift, workers=cores, executor=executor, progress=told)

    fresh = [Chain(result.seed, index) for index in range(result.m)]
    start = advanced(fresh, shared, 0) if shared else fresh
    for done, delta in enumerate(deltas):
        try:
            chains = tuple(advanced(start, result.iterations, done, delta))
            tables.append(pooled(replace(result, chains=chains), delta))
        except InputError as error:
            raise InputError(f"δ = {delta:g} is too large, as δ is in {curve.scale}. {error}") from None
    return replace(curve, estimates=pd.concat(tables).sort_values("delta", kind="stable", ignore_index=True))


def _shared_iterations(result: Result) -> int:
    """Chains that settled have shown that half their run forgets a start, so the shift can wait until halfway."""
    return result.iterations // 2 // BLOCK * BLOCK if result.settling.all_settled else 0


def _condition(result: Result, asked: Sensitivity) -> Expression | None:
    if asked.where is None:
        return None
    layout = result.layout
    where = expression(asked.where, layout.columns)
    if not (where.is_condition and where.names):
        raise InputError(f"'{asked.where}' does not pick rows. Write a comparison, such as arm == 'treated'.")
    for name in where.names:
        if name == asked.variable or name in layout.dependants(asked.variable):
            raise InputError(f"The rows to shift cannot be picked by '{name}', which the shift itself changes.")
        if name not in result.joint.known:
            raise InputError(f"The rows to shift cannot be picked by '{name}', which the imputation does not use.")
    return where


def _picked(run: Result, name: str, where: Expression | None) -> Array:
    """Which gaps are shifted, shaped (m, gaps). The condition's own columns may be imputed."""
    rows = run.joint.gaps[name]
    if where is None:
        return np.ones((run.m, len(rows)), bool)
    return np.array([where({other: run.values(i, other)[rows] for other in where.names}) == 1 for i in range(run.m)])


def _estimates(run: Result, name: str) -> pd.DataFrame:
    """The analysis's terms, then the variable's own mean or shares."""
    means = run.means(name)
    means.index = [f"share of {name} = {level}" for level in run.layout.columns[name].levels] or [f"mean of {name}"]
    table = pd.concat([*([run.pool()] if run.layout.analysis else []), means])
    kept = ["estimate", "std_error", "ci_low", "ci_high", "p_value", "mc_error"]
    return table.reindex(columns=kept).rename_axis("term").reset_index()


def _nearest_term(result: Result, name: str, where: Expression | None) -> str | None:
    """The term most at stake: the shifted variable's own, else the shifted group's, else the most elaborated one's."""
    layout = result.layout
    terms = layout.analysis.terms if layout.analysis else ()
    near = [
        term
        for other in (name, *(where.names if where else ()))
        for term in terms
        if other in layout.sources(term.names)
    ]
    uses = Counter(other for term in terms for other in term.names)
    by_uses = sorted(terms, key=lambda term: -max(uses[other] for other in term.names))
    return next((term.labels[0] for term in (*near, *by_uses)), None)
