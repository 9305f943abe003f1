"""A chain is a value: `advance` takes one and returns the next, the same wherever it runs."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from mice_core.arrays import Array, Generator
from mice_core.errors import InputError
from mice_core.joint import Factor, Joint, Shift, Step
from mice_core.models import Fit
from mice_core.sampler.conditional import Conditional
from mice_core.sampler.start import starting_values
from mice_core.sampler.unseen import move_unseen_clusters
from mice_core.sampler.workspace import Around, Workspace

# For its first sweeps a chain fits each model on observed rows only, which forgets the random start much sooner.
_WARM_UP = 2


@dataclass(frozen=True, eq=False)
class Chain:
    seed: int
    index: int
    cells: dict[str, Array] = field(default_factory=dict)  # by key, at the rows of `Joint.gaps`
    trace: Array = field(default_factory=lambda: np.empty((0, 0)))  # (sweeps, the quantities of `traced`)

    @property
    def sweeps(self) -> int:
        return len(self.trace)


def traced(joint: Joint) -> list[tuple[str, str]]:
    """(statistic, name) for each column of a trace."""
    labels = [label for term in joint.analysis.terms for label in term.labels] if joint.analysis else []
    summaries = [(statistic, name) for name in joint.imputed for statistic in ("mean", "sd")]
    return [*summaries, *(("coefficient", label) for label in labels)]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Threaded sums round differently from run to run, and workers are the better use of cores."""
    return _thread_pools().limit(limits=1, user_api="blas")


def advance(joint: Joint, chain: Chain, sweeps: int, shift: Shift | None = None) -> Chain:
    rng = np.random.Generator(np.random.SFC64([chain.seed, chain.index, chain.sweeps]))
    cells = chain.cells
    if not chain.sweeps:
        values = starting_values(joint, rng)
        cells = {key: values[key][rows] for key, rows in joint.gaps.items()}
    with one_thread(), np.errstate(all="ignore"):
        space = Workspace(joint, cells, rng, chain.sweeps < _WARM_UP)
        unshifted = {key: values for key, values in cells.items() if key not in joint.gaps}
        trace = []
        for sweep in range(chain.sweeps, chain.sweeps + sweeps):
            fits: dict[Factor, Fit] = {}
            for position, step in enumerate(joint.steps):
                if shift and shift.delta and shift.name == step.own.name:
                    _shifted_update(space, step, shift, unshifted, f"\0unshifted:{position}", rng, sweep < _WARM_UP)
                else:
                    conditional = _conditional(space, step, fits, rng, sweep < _WARM_UP)
                    _write(conditional, conditional.draw(rng))
            trace.append(_observe(space))
    return Chain(chain.seed, chain.index, space.cells() | unshifted, np.array([*chain.trace, *trace]))


def _conditional(
    space: Workspace, step: Step, fits: dict[Factor, Fit], rng: Generator, warming_up: bool
) -> Conditional:
    """Each factor's parameters are drawn once a sweep, when it is first needed."""
    for factor in (*step.later, *([step.tie.partner] if step.tie else []), step.own):
        if factor not in fits:
            if factor.has_effects:
                space.draw_effects(factor, rng, warming_up)
            fits[factor] = space.fit(factor, rng, warming_up)
    conditional = Conditional(space, step, step.rows, fits)
    if step.own.has_effects and step.later and not warming_up:
        move_unseen_clusters(conditional, rng)
    return conditional


def _write(conditional: Conditional, values: Array) -> None:
    space, step = conditional.space, conditional.step
    if not math.isfinite(values @ values):
        is_stuck = ~np.isfinite(values * values)
        # Bounds or a total can leave a cell one value, which no continuous draw hits.
        only = np.full(len(values), np.nan)
        if conditional.limits is not None:
            lower, upper = np.clip(conditional.limits, *step.own.model.support.bounds)
            only = np.where(lower == upper, lower, only)
        if step.tie:
            current = space.values[step.own.key][step.rows]
            partner = conditional.with_partner(current, step.rows)[step.tie.partner.key]
            only = np.where(step.tie.partner.model.support.contains(partner), current, only)
        values = np.where(is_stuck, only, values)
        if np.isnan(values).any():
            raise InputError(
                f"No possible value of '{step.own.name}' was found for row {step.rows[np.isnan(values)][0] + 1}. "
                "Its bounds or its model conflict with the rest of that row, or the model has too little data."
            )
    drawn = {step.own.key: values}
    if step.tie:
        drawn[step.tie.partner.key] = conditional.with_partner(values, step.rows)[step.tie.partner.key]
    space.write(step, drawn)


def _shifted_update(
    space: Workspace, step: Step, shift: Shift, unshifted: dict[str, Array], key: str, rng: Generator, warming_up: bool
) -> None:
    """Draw as if missing at random, then shift. Other variables see the shifted values.

    This variable's own fits see the unshifted ones: fitted on shifted values, each sweep would add δ again.
    """
    if key in unshifted:
        space.write(step, {step.own.key: unshifted[key]})
    conditional = _conditional(space, step, {}, rng, warming_up)
    before = conditional.own()
    values = unshifted[key] = conditional.draw(rng)
    is_shifted = 1 if shift.where is None else shift.where(Around(space.values, step.rows, {})) == 1
    conditional.indices = conditional.indices.copy()
    conditional.indices[0] += shift.delta * is_shifted
    is_discrete = before.outcomes is not None
    (rng,) = rng.spawn(1)  # the chain keeps the random numbers of δ = 0, which makes the curve over δ smooth
    moved = conditional.draw(rng) if is_discrete else conditional.own().value(before.residual(values, rng))
    _write(conditional, np.where(is_shifted, moved, values))


def _observe(space: Workspace) -> list[float]:
    observed = []
    for key, rows in space.joint.imputed.values():
        values = space.values[key].take(rows)
        mean = values.sum() / len(values)
        values -= mean
        observed += [mean, (values @ values / len(values)) ** 0.5]
    if analysis := space.joint.analysis:
        observed += (space.fit(analysis).coefficients[0] / space.standard.unit[analysis.columns])[1:].tolist()
    return observed
