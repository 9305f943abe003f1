"""Categories that restate other columns: bands of a measure, an indicator of one level, a set of indicators."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np

from mice_core.findings import Finding
from mice_core.names import quoted
from mice_core.noticing.view import Relation, Seen, View
from mice_core.words import listing

_MOST_LEVELS = 10
_FEWEST_ROWS = 30
_FEWEST_IN_LEVEL = 5


def recodings(view: View) -> Iterator[Relation]:
    """Imputed each on its own, such a column would contradict its source. Only those with gaps matter."""
    categories = [column for column in _categories(view) if column.has_gaps]
    copied = set()
    for column in categories:
        # A source that is missing where the category is recorded cannot be all there is to it.
        found = (
            _bands(column, source) or _indicator(column, source, view)
            for source in view.used
            if source is not column and source.has_gaps and not (source.is_missing & ~column.is_missing).any()
        )
        if relation := next(filter(None, found), None):
            copied.add(column)
            yield relation
    yield from _indicator_sets([column for column in categories if column not in copied])


def _categories(view: View) -> list[Seen]:
    return [column for column in view.used if 2 <= len(column.tally[0]) <= _MOST_LEVELS and column.has_plain_levels]


def _bands(column: Seen, source: Seen) -> Relation | None:
    if source.levels is not None or len(source.tally[0]) <= _MOST_LEVELS:
        return None
    rows = ~column.is_missing & ~source.is_missing
    measures, groups = source.values[rows], column.values[rows]
    parts = [measures[groups == value] for value in column.tally[0]]
    sizes = sorted(map(len, parts))
    if rows.sum() < _FEWEST_ROWS or not sizes[0] or sizes[-2] < _FEWEST_IN_LEVEL:
        return None
    order = np.argsort([part.mean() for part in parts])
    parts = [parts[i] for i in order]
    # Bands may share an edge, if they were cut before the measure was rounded. One of a single value is a gate.
    edges = [(low.max(), high.min()) for low, high in zip(parts, parts[1:])]
    if any(below > above for below, above in edges) or parts[0].max() == source.tally[0][0]:
        return None
    levels = [column.level(column.tally[0][i]) for i in order]
    is_reversed = (np.diff(order) < 0).all() and (len(order) == 2 or column.levels is None)
    cuts = [_cut(source.name, below, above, bool(is_reversed)) for below, above in edges]
    if len(cuts) == 1:
        formula, keys = cuts[0], {}
        words = f"is '{column.level(column.tally[0][1])}' exactly where {formula}"
    else:
        formula, keys = " + ".join(f"({cut})" for cut in cuts), {"levels": levels[:: -1 if is_reversed else 1]}
        words = f"steps from one level to the next exactly where {listing(cuts, len(cuts))}"
    return Relation(column, (source,), {"derived": formula, **keys}, f"'{column.name}' {words}.")


def _cut(name: str, below: float, above: float, is_reversed: bool) -> str:
    """At the roundest number between the highest value of one band and the lowest of the next."""
    candidates = (float(f"{point:.{digits}g}") for digits in range(1, 18) for point in (above, below))
    cut = next(candidate for candidate in candidates if below <= candidate <= above)
    sign = (">", "<=") if cut == below < above else (">=", "<")
    return f"{quoted(name)} {sign[is_reversed]} {repr(cut).removesuffix('.0')}"


def _indicator(column: Seen, source: Seen, view: View) -> Relation | None:
    levels = source.tally[0]
    if len(column.tally[0]) != 2 or not 2 <= len(levels) <= 5 * _MOST_LEVELS or not source.has_plain_levels:
        return None
    is_twin = len(levels) == 2 and np.array_equal(column.is_missing, source.is_missing)
    if is_twin and view.used.index(source) > view.used.index(column):
        return None  # of two that say the same, the later is the copy
    rows = ~column.is_missing
    is_second, values = column.values[rows] == column.tally[0][1], source.values[rows]
    for sign, side in (("==", is_second), ("!=", ~is_second)):
        level = values[side][0]
        if rows.sum() >= _FEWEST_ROWS and side.sum() >= _FEWEST_IN_LEVEL and np.array_equal(values == level, side):
            formula = source.compared(sign, level)
            words = f"'{column.name}' is '{column.level(column.tally[0][1])}' exactly where {formula}."
            return Relation(column, (source,), {"derived": formula}, words)
    return None


def _indicator_sets(categories: list[Seen]) -> Iterator[Relation]:
    """Each is imputed only where those before it are 0, which imputes the category that they stand for."""
    by_gaps = defaultdict(list)
    for column in categories:
        if column.levels is None and column.tally[0].tolist() == [0, 1]:
            by_gaps[column.is_missing.tobytes()].append(column)
    for left in by_gaps.values():
        while len(left) > 1:
            members, taken = left[:1], left[0].values[~left[0].is_missing]
            for column in left[1:]:
                own = column.values[~column.is_missing]
                # Two rare and unrelated events may never meet, so chance must have had room to join them.
                if not own @ taken and (own.sum() * taken.mean() >= 7 or (own + taken).all()):
                    members, taken = [*members, column], taken + own
            left = [column for column in left if column not in members]
            names = listing((f"'{member.name}'" for member in members), 6)
            for position, member in enumerate(members[1:], 1):
                condition = " and ".join(earlier.compared("==", 0) for earlier in members[:position])
                is_last = taken.all() and member is members[-1]
                keys = {"derived": condition} if is_last else {"only_if": condition, "otherwise": 0}
                words = f"Of {names}, {'exactly' if taken.all() else 'at most'} one is 1 in each row."
                yield Relation(member, tuple(members[:position]), keys, words)


def filled_bands(view: View) -> Iterator[Finding]:
    """A spreadsheet's IF takes an empty cell for 0, and so puts every gap in one band."""
    measures = [c for c in view.numeric if c.is_missing.sum() >= _FEWEST_IN_LEVEL and len(c.tally[0]) > _MOST_LEVELS]
    gaps = np.isnan(view.sampled(measures))
    for column in _categories(view) if measures else ():
        own = column.values[view.sample]
        is_uniform = np.any([~(gaps & (own != value)).any(axis=1) for value in column.tally[0]], axis=0)
        for source in compress(measures, is_uniform):
            held = np.unique(column.values[source.is_missing])
            if len(held) == 1 and not source.states("only_if") and (bands := _bands(column, source)):
                message = (
                    f"{bands.evidence} It is '{column.level(held[0])}' in all {source.is_missing.sum():,} rows where "
                    f"'{source.name}' is missing. Was it filled in there without being known?"
                )
                remedy = column.remedy(f"Set it aside, and analyse '{source.name}' itself.", role="ignore")
                yield Finding(column.name, "filled_band", "caution", message, remedy, source.name, 1.0)
