"""Where a chain starts: observed values drawn at random, within whatever binds each cell."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.joint import Joint, Step
from mice_core.joint.parts import RESPONSE
from mice_core.joint.relations import tidy

_TRIES = 64
_FEWEST_DONORS = 30


@np.errstate(all="ignore")
def starting_values(joint: Joint, rng: Generator) -> dict[str, Array]:
    values = {key: known.copy() if key in joint.gaps else known for key, known in joint.known.items()}
    keys = {step.own.key: None for step in joint.steps} | {s.tie.partner.key: None for s in joint.steps if s.tie}
    pools = {key: joint.known[key][~np.isnan(joint.known[key])] for key in keys}
    for key, pool in pools.items():
        values[key][joint.gaps[key]] = pool[rng.integers(len(pool), size=len(joint.gaps[key]))]
    _borrow_covariates(joint, values, rng)
    for step in joint.steps:
        if step.censored is not None:
            rows = step.rows[~np.isnan(step.censored[0, step.rows])]
            values[step.own.key][rows] = _past_limit(step.censored[:, rows], step, pools[step.own.key], rng)
    for _ in range(3):
        _apply_rules(joint, values)
        tied = [step for step in joint.steps if step.tie]
        for step in tied:
            _meet_total(step, values, pools, rng)
        if not tied:
            return values
    _apply_rules(joint, values)
    return values


def _borrow_covariates(joint: Joint, values: dict[str, Array], rng: Generator) -> None:
    """Take a row's covariates together from a complete row with a similar outcome.

    With an interaction, two missing covariates can explain the outcome in two ways, and one cell at a time a chain
    never crosses from one to the other. So it must start in each about as often as the data do.
    """
    analysed = set(joint.analysis.terms) if joint.analysis else set()
    keys = list(dict.fromkeys(step.own.key for step in joint.steps if step.later and analysed & set(step.terms)))
    if not keys:
        return
    response = joint.known[RESPONSE]
    donors = np.flatnonzero(~np.isnan(sum((joint.known[key] for key in keys), response)))
    if len(donors) < _FEWEST_DONORS:
        return
    donors = donors[np.lexsort((rng.random(len(donors)), response[donors]))]
    rows = np.unique(np.concatenate([joint.gaps[key] for key in keys]))
    rows = rows[~np.isnan(response[rows])]
    first, last = (np.searchsorted(response[donors], response[rows], side) for side in ("left", "right"))
    chosen = np.arange(len(response))
    chosen[rows] = donors[rng.integers(np.maximum(first - 5, 0), np.minimum(last + 5, len(donors)))]
    for key in keys:
        values[key][joint.gaps[key]] = values[key][chosen[joint.gaps[key]]]


def _past_limit(interval: Array, step: Step, observed: Array, rng: Generator) -> Array:
    support, reach = step.own.model.support, observed.std()
    near = np.where(np.isinf(interval), interval[::-1] + [[-reach], [reach]], interval)
    lower, upper = np.clip(near, *support.bounds)
    lower = np.where(upper > 0, np.maximum(lower, min(observed.min(), 0)), lower)  # it may be modelled on a log scale
    guess = lower + (upper - lower) * rng.uniform(0.2, 0.8, len(lower))
    return np.rint(guess) if support.is_whole else guess


def _apply_rules(joint: Joint, values: dict[str, Array]) -> None:
    for rule in joint.rules:
        if rule.key in joint.gaps:
            values[rule.key] = np.where(rule.is_free, rule.formula(values), values[rule.key])


def _meet_total(step: Step, values: dict[str, Array], pools: dict[str, Array], rng: Generator) -> None:
    """Of many starts for one part of a recorded total, take the one that leaves the last part most usual."""
    assert step.tie
    total, partner, rows = step.tie.total, step.tie.partner.key, step.rows
    pool = pools[step.own.key]
    tries = np.vstack([values[step.own.key][rows], rng.choice(pool, (_TRIES, len(rows)))])
    tries[-2:] = [[pool.min()], [pool.max()]]
    around = {name: values[name][rows] for name in total.formula.names} | {step.own.key: tries}
    solved = tidy(total.formula.solve(partner, values[total.key][rows], around)) + 0 * tries
    excess = np.abs(solved - np.clip(solved, pools[partner].min(), pools[partner].max()))
    best = np.nan_to_num(excess, nan=np.inf).argmin(axis=0), np.arange(len(rows))
    values[step.own.key][rows], values[partner][rows] = tries[best], solved[best]
