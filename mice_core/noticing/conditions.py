"""What one column says about another: that it does not apply, or how large it can be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from mice_core.arrays import Array
from mice_core.findings import Finding
from mice_core.names import quoted
from mice_core.noticing.view import Seen, View, mentions

_MOST_LEVELS = 10  # of a question that decides whether others are asked
_FEWEST_ROWS = 8
_SCREEN = 300  # rows on which pairs are first compared


@dataclass(frozen=True)
class _Skip:
    gate: Seen
    condition: str
    is_skipped: Array
    is_zero: bool


def skip_patterns(view: View) -> Iterator[Finding]:
    gates = [c for c in view.used if 2 <= len(c.tally[0]) <= _MOST_LEVELS and c.has_plain_levels]
    owners = [gate for gate in gates for _ in gate.tally[0]]
    members = [gate.values[view.sample] == value for gate in gates for value in gate.tally[0]]
    membership = np.array(members, np.float32).reshape(len(owners), len(view.sample))
    measures = [column for column in view.numeric if len(column.tally[0]) > _MOST_LEVELS]
    # The rows in which each measure is lowest and highest: a threshold leaves one of these groups unanswered.
    sample, size = view.sampled(measures), max(20, len(view.sample) // 20)
    extremes = np.array([np.argsort(sign * sample, axis=1)[:, :size] for sign in (1, -1)])
    for column in view.used:
        if not column.has_gaps or column.states("only_if") or column.states("derived"):
            continue
        skips = []
        may_be_zero = column.levels is None and column.tally[0][0] == 0 and len(column.tally[0]) > 2
        for is_zero in (False, True)[: 1 + may_be_zero]:
            is_answered = column.values > 0 if is_zero else ~column.is_missing
            answers = membership @ is_answered[view.sample].astype(np.float32)
            is_empty = (answers == 0) & (membership.sum(1) >= _FEWEST_ROWS)
            skips += [_by_level(g, is_answered, is_zero) for g in dict.fromkeys(compress(owners, is_empty))]
        is_empty = column.is_missing[view.sample][extremes].all(2).any(0)
        skips += [_by_threshold(gate, ~column.is_missing) for gate in compress(measures, is_empty)]
        found = [skip for skip in skips if skip and _is_convincing(skip, column)]
        if found:
            yield _asked(
                column, max(found, key=lambda skip: (skip.is_skipped.sum(), -skip.gate.is_missing.sum())), view
            )


def _by_level(gate: Seen, is_answered: Array, is_zero: bool) -> _Skip | None:
    values = gate.tally[0]
    is_open = np.isin(values, gate.values[is_answered])
    if is_open.all() or not is_open.any():
        return None

    if is_open.sum() <= (~is_open).sum():
        condition = " or ".join(gate.compared("==", value) for value in values[is_open])
    else:
        condition = " and ".join(gate.compared("!=", value) for value in values[~is_open])
    return _Skip(gate, condition, np.isin(gate.values, values[~is_open]), is_zero)


def _by_threshold(gate: Seen, is_answered: Array) -> _Skip | None:
    answered = gate.values[is_answered & ~gate.is_missing]
    if not answered.size:
        return None
    sides = [(">=", answered.min(), gate.values < answered.min()), ("<=", answered.max(), gate.values > answered.max())]
    sign, edge, is_skipped = max(sides, key=lambda side: side[2].sum())
    # A rule stops at once. A chance of answering that fades out is ordinary missingness.
    inside = np.flatnonzero(~is_skipped & ~gate.is_missing)
    nearest = inside[np.argsort(np.abs(gate.values[inside] - edge))[: max(20, len(inside) // 50)]]
    if is_skipped.sum() < 20 or is_answered[nearest].mean() < 0.8 * is_answered[inside].mean():
        return None
    return _Skip(gate, f"{quoted(gate.name)} {sign} {repr(float(edge)).removesuffix('.0')}", is_skipped, False)


def _is_convincing(skip: _Skip, column: Seen) -> bool:
    if skip.gate is column or mentions(skip.gate.variable.derived, column.name):
        return False
    is_blank = ~(column.values > 0) if skip.is_zero else column.is_missing
    is_open, skipped = ~skip.is_skipped & ~skip.gate.is_missing, skip.is_skipped.sum()
    if skip.is_zero:  # the zeros must be there, and be rare where the question applies
        is_zero = column.values == 0
        if not is_zero[skip.is_skipped].any() or is_zero[is_open].mean() > 0.2:
            return False
    is_beyond_chance = skipped * np.log(is_blank[is_open].mean() + 1 / is_open.sum()) < np.log(1e-7)
    return bool(is_beyond_chance and is_blank[is_open].mean() < 0.5 and skipped >= 0.3 * is_blank.sum())


def _asked(column: Seen, skip: _Skip, view: View) -> Finding:
    count, state = int(skip.is_skipped.sum()), "is above 0" if skip.is_zero else "is recorded"
    message = f"'{column.name}' {state} only where {skip.condition}, and in none of the {count:,} other rows. " + (
        "Is it 0 there by definition?" if skip.is_zero else "Does it not apply there, rather than go unmeasured?"
    )
    if skip.is_zero:
        remedy = column.remedy("Keep it at 0 there, and impute it elsewhere.", only_if=skip.condition, otherwise=0)
    else:
        remedy = column.remedy("Leave it empty there, and impute it elsewhere.", only_if=skip.condition)
    return Finding(column.name, "skip_pattern", "caution", message, remedy, skip.gate.name, count / view.rows)


def column_bounds(view: View, related: list[set[str]]) -> Iterator[Finding]:
    """Pairs in `related` share a formula, which says more than a bound."""
    columns = [column for column in view.numeric if len(column.tally[0]) > 5]
    sample = view.sampled(columns)[:, :_SCREEN]
    best: dict[tuple[Seen, str], tuple[float, Seen]] = {}
    for small, values in zip(columns, sample):
        # Paired with other rows the order must often fail, or it says nothing.
        may_bind = ~(values > sample).any(1) & ((np.roll(values, 1) > sample).mean(1) > 0.02)
        for large in compress(columns, may_bind):
            column, key, other = (small, "upper", large) if small.has_gaps else (large, "lower", small)
            is_related = any({small.name, large.name} <= names for names in related)
            is_stated = column.states("derived") or isinstance(getattr(column.variable, key), str)
            if large is small or not column.has_gaps or is_related or is_stated or other.variable.lower == column.name:
                continue
            if (share := _pressing(small.values, large.values)) > best.get((column, key), (0.0,))[0]:
                best[column, key] = share, other
    for (column, key), (share, other) in best.items():
        side = "above" if key == "upper" else "below"
        message = (
            f"'{column.name}' is never {side} '{other.name}', though it comes close or equals it in "
            f"{share:.0%} of the rows. Is it impossible for it to be {side}?"
        )
        remedy = column.remedy(f"Never impute it {side} the row's '{other.name}'.", **{key: other.name})
        yield Finding(column.name, "column_bound", "caution", message, remedy, other.name, share)


def _pressing(small: Array, large: Array) -> float:
    """The share of rows right at the bound, if enough are. Without a bound, differences thin out before 0."""
    room = large - small
    if (room < 0).any():
        return 0.0
    room = room[~np.isnan(room) & ((small != 0) | (large != 0))]
    if len(room) < 40 or (room == 0).mean() > 0.8:
        return 0.0
    close = (room <= 0.1 * np.median(room[room > 0])).sum()
    return float(close / len(room)) if close >= max(5, 0.025 * len(room)) else 0.0
