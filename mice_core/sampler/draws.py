"""Exact draws from a distribution times a weight: by listing, by rejection, and on a grid for the last few rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.models import Distribution

Own = Callable[[Array], Distribution]  # positions among the rows -> their distribution
# (candidates shaped (tries, positions), positions) -> log weights, at most 0 if the weight is bounded
Weight = Callable[[Array, Array], Array]

_BATCHES = (2, 8, 32, 128, 256)
_FEWEST_CANDIDATES = 2_500  # in a batch: fewer would cost about as much
_MOST_CANDIDATES = 200_000  # at once, which bounds memory on any table

# Cells on the own distribution's normal-score scale: fine in the middle, and reaching as far as a float's tails do.
_EDGES = 3 * np.sinh(np.linspace(-3.2, 3.2, 129))
_SPLIT, _PIECES, _MOST_ROUNDS = 24, 5, 6
_LARGEST_SHARE = 0.025


def draw(own: Own, weight: Weight, count: int, is_bounded: bool, rng: Generator) -> Array:
    """One value for each of `count` rows; NaN where no value has any weight."""
    drawn, pending = np.full(count, np.nan), np.arange(count)
    if (outcomes := own(pending[:1]).outcomes) is not None:
        for rows in _chunks(pending, len(outcomes)):
            candidates = np.broadcast_to(outcomes[:, None], (len(outcomes), len(rows)))
            chosen = _choose(own(rows).log_density(candidates) + weight(candidates, rows), rng)
            drawn[rows] = np.where(chosen < 0, np.nan, outcomes[chosen])
        return drawn

    for fewest in _BATCHES if is_bounded else ():
        tries = max(fewest, min(_FEWEST_CANDIDATES // len(pending), 10 * fewest))
        for rows in _chunks(pending, tries):
            candidates = own(rows).sample(rng, (tries, len(rows)))
            is_accepted = weight(candidates, rows) > -rng.standard_exponential(candidates.shape)
            first = is_accepted.argmax(axis=0), np.arange(len(rows))
            drawn[rows] = np.where(is_accepted[first], candidates[first], np.nan)
        before, pending = len(pending), pending[np.isnan(drawn[pending])]
        if not pending.size:
            return drawn
        if tries > 100 and len(pending) > max(0.6 * before, 10):  # so few are accepted that the grid is cheaper
            break

    for rows in _chunks(pending, 4 * len(_EDGES)):
        centres, widths, log_masses = grid(own, weight, rows)
        cell = _choose(log_masses, rng), np.arange(len(rows))
        scores = centres[cell] + np.array([widths[cell] * (rng.random(len(rows)) - 0.5), np.zeros(len(rows))])
        anywhere, centre = own(rows).value(scores)
        # A cell can straddle the edge of what is allowed, and then only its centre is known to be inside.
        is_allowed = weight(anywhere[None], rows)[0] > -np.inf
        drawn[rows] = np.where(cell[0] < 0, np.nan, np.where(is_allowed, anywhere, centre))
    return drawn


def grid(own: Own, weight: Weight, rows: Array) -> tuple[Array, Array, Array]:
    """Centres, widths and log masses, each (cells, rows). The heaviest cells are split until all are light."""
    distribution, across = own(rows), np.arange(len(rows))

    def log_masses_of(centres: Array, widths: Array) -> Array:
        return np.fmax(weight(distribution.value(centres), rows) - centres * centres / 2 + np.log(widths), -np.inf)

    centres = np.repeat((_EDGES[1:] + _EDGES[:-1])[:, None] / 2, len(rows), axis=1)
    widths = np.repeat(np.diff(_EDGES)[:, None], len(rows), axis=1)
    log_masses = log_masses_of(centres, widths)
    offsets = (np.arange(_PIECES)[:, None, None] - (_PIECES - 1) / 2) / _PIECES
    for _ in range(_MOST_ROUNDS):
        if not (np.exp(log_masses - log_masses.max(axis=0)).sum(axis=0) < 1 / _LARGEST_SHARE).any():
            break
        heaviest = np.argpartition(log_masses, -_SPLIT, axis=0)[-_SPLIT:], across
        new_centres = (centres[heaviest] + offsets * widths[heaviest]).reshape(-1, len(rows))
        new_widths = np.tile(widths[heaviest] / _PIECES, (_PIECES, 1))
        log_masses[heaviest] = -np.inf
        log_masses = np.vstack([log_masses, log_masses_of(new_centres, new_widths)])
        centres, widths = np.vstack([centres, new_centres]), np.vstack([widths, new_widths])
    return centres, widths, log_masses


def _choose(log_masses: Array, rng: Generator) -> Array:
    """A position along the first axis for each row, or -1 where nothing has mass."""
    log_masses = np.fmax(log_masses, -np.inf)
    cumulative = np.exp(log_masses - log_masses.max(axis=0)).cumsum(axis=0)
    chosen = (cumulative < cumulative[-1] * (1 - rng.random(cumulative.shape[1]))).sum(axis=0)
    return np.where(np.isnan(cumulative[-1]), -1, chosen)


def _chunks(rows: Array, candidates_each: int) -> list[Array]:
    size = max(_MOST_CANDIDATES // candidates_each, 1)
    return [rows[start : start + size] for start in range(0, len(rows), size)]
