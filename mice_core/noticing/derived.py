"""Columns that are computed from others: totals, differences, changes of unit, ratios, products and logarithms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import numpy as np

from mice_core.arrays import Array
from mice_core.findings import Finding, Severity
from mice_core.names import quoted
from mice_core.noticing.dependence import dependent_sets, regression
from mice_core.noticing.recoded import recodings
from mice_core.noticing.view import Relation, Seen, View, mentions
from mice_core.words import written

_COMPUTED = re.compile(
    r"(?i)(^|[\W_])(bmi|ratio|index|per|rate|sum|mean|avg|gain|loss|sq)($|[\W_\d])|total|change|diff|delta"
)
_LOGGED = re.compile(r"(?i)log|(^|[\W_])(ln|lg)|ln$")
_AGREEING = 0.98  # of the rows: the rest may be typing errors
_FIT_ROWS = 2000


def relations(view: View) -> list[Relation]:
    """Each column is derived at most once, and never by way of itself."""
    positive = [column for column in view.numeric if column.tally[0][0] >= 0 and len(column.tally[0]) > 2]
    sample = view.sampled(positive)
    varied = [column for column in view.numeric if len(column.tally[0]) > 2]
    sizes = np.abs(view.sampled(varied))
    logs = np.log(np.where(sizes > 0, sizes, np.nan))
    sums = [
        ([view.numeric[i] for i in found], _sum) for found in dict.fromkeys(dependent_sets(view.sampled(view.numeric)))
    ]
    products = [([varied[i] for i in found], _product) for found in dict.fromkeys(dependent_sets(logs))]
    logged = [(pair, _logarithm) for pair in _logged_pairs(view, positive, sample)]
    kept: dict[str, Relation] = {}
    for members, form in sorted(logged + sums + products, key=lambda candidate: len(candidate[0])):
        names = {member.name for member in members}
        if all(len(member.tally[0]) == 2 for member in members) or _follows(names, kept):
            continue
        _keep(_relation(members, form), kept)
    for relation in recodings(view):
        _keep(relation, kept)
    return list(kept.values())


def _keep(relation: Relation | None, kept: dict[str, Relation]) -> None:
    is_new = relation and relation.target.name not in kept
    if relation and is_new and not any(relation.target.name in _roots(s.name, kept) for s in relation.sources):
        kept[relation.target.name] = relation


def _logged_pairs(view: View, positive: list[Seen], sample: Array) -> Iterator[list[Seen]]:
    """A column that is named like a logarithm, with each that sorts the rows as it does."""
    for target in (column for column in view.numeric if _LOGGED.search(column.name) and len(column.tally[0]) > 2):
        steps = np.diff(target.values[view.sample]) * np.diff(sample, axis=1)
        rising, falling = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        alike = np.flatnonzero((rising >= 8) & (falling <= 0.05 * rising))
        yield from ([positive[i], target] for i in alike if positive[i] is not target)


def _roots(name: str, kept: dict[str, Relation]) -> set[str]:
    """The underived columns from which a column is computed."""
    return set().union(*(_roots(s.name, kept) for s in kept[name].sources)) if name in kept else {name}


def _follows(names: set[str], kept: dict[str, Relation]) -> bool:
    """An equation only restates known ones if, written in underived columns, each of them could cancel."""
    roots = [root for name in names for root in _roots(name, kept)]
    return all(roots.count(root) > 1 for root in roots)


def derived_variables(found: list[Relation]) -> Iterator[Finding]:
    for relation in found:
        members = (relation.target, *relation.sources)
        if relation.target.variable.derived is not None or any(
            mentions(member.variable.derived, relation.target.name) for member in members
        ):
            continue
        if "only_if" in relation.keys and relation.target.variable.only_if is not None:
            continue
        is_formula = "derived" in relation.keys
        message = f"{relation.evidence} {'Is it computed that way?' if is_formula else 'Are they one category?'}"
        action = "Compute it that way" if is_formula else "Impute it as 1 only where those before it are 0,"
        remedy = relation.target.remedy(f"{action} in every imputation.", **relation.keys)
        severity: Severity = "caution" if any(member.has_gaps for member in members) else "note"
        yield Finding(relation.target.name, "derived", severity, message, remedy, size=1.0)


# The target's position, a formula, its value in the complete rows, and how far rounded sources can move that.
Attempt = tuple[int, str, Array, Array]


def _relation(members: list[Seen], form: Callable[[list[Seen], Array], Iterator[Attempt]]) -> Relation | None:
    values = np.array([member.values for member in members])
    values = values[:, ~np.isnan(values).any(0)]
    with np.errstate(all="ignore"):
        for position, formula, computed, slack in form(members, values):
            target, error = members[position], np.abs(values[position] - computed)
            noise = 3e-7 * np.abs(values).max(0) if _is_single(values) else 1e-9 * values[position].std()
            noise = noise + 1e-13 * np.abs(computed)
            holds = error <= target.step + slack + noise  # a whole step, as some programs cut digits off
            # On a coarse scale, rounding would excuse mere correlation.
            if holds.mean() >= _AGREEING and np.sqrt(np.mean(error[holds] ** 2)) < 0.08 * values[position].std():
                sources = tuple(member for member in members if member is not target)
                rows = "every row" if holds.all() else f"{np.floor(1000 * holds.mean()) / 10:g}% of the rows"
                rounding = "" if (error <= noise)[holds].all() else ", apart from rounding"
                evidence = f"'{target.name}' equals {formula} in {rows} where all are recorded{rounding}."
                return Relation(target, sources, {"derived": formula}, evidence)
    return None


def _is_single(values: Array) -> bool:
    return bool(np.array_equal(values[:, :100], values[:, :100].astype(np.float32)) and (values[:, :100] % 1).any())


def _thinned(values: Array) -> Array:
    return values[:, :: max(1, values.shape[1] // _FIT_ROWS)]


def _likeliest_target(members: list[Seen], *signs: Array) -> int:
    """By its name, then by each of `signs`, then by coming last."""
    named = [bool(_COMPUTED.search(member.name)) for member in members]
    is_open = [not member.variable.derived and len(member.tally[0]) > 2 for member in members]
    return max(range(len(members)), key=lambda i: (is_open[i], named[i], *(sign[i] for sign in signs), i))


def _sum(members: list[Seen], values: Array) -> Iterator[Attempt]:
    fitted = _thinned(values)
    sides = np.append(regression(fitted[-1], fitted[:-1])[0], -1) > 0
    is_alone = np.where(sides, sides.sum(), (~sides).sum()) == 1
    is_signed = values.min(1) < 0
    target = _likeliest_target(members, is_signed & (is_signed.sum() == 1), is_alone)
    others = [i for i in range(len(members)) if i != target]
    slopes, errors = regression(fitted[target], fitted[others])
    for latitude in (5, 0.5):
        simple = np.array([_simplest(slope, latitude * error) for slope, error in zip(slopes, errors)])
        rest = fitted[target] - simple @ fitted[others]
        typical = float(np.median(rest))
        constant = _simplest(typical, latitude * np.median(np.abs(rest - typical)) / 2 + 1e-9 * fitted[target].std())
        terms = sorted(zip(simple, (quoted(members[i].name) for i in others)), key=lambda term: term[0] < 0)
        if len(terms) > 1 and len(set(simple)) == 1 and simple[0] != 1:
            terms = [(simple[0], f"({' + '.join(name for _, name in terms)})")]
        text = " ".join(f"{'-' if slope < 0 else '+'} {_scaled(abs(slope), name)}" for slope, name in terms)
        text += f" {'-' if constant < 0 else '+'} {written(abs(constant))}" if constant else ""
        slack = np.abs(simple) @ [members[i].step / 2 for i in others]
        yield target, re.sub("^- ", "-", text.removeprefix("+ ")), constant + simple @ values[others], slack


def _product(members: list[Seen], values: Array) -> Iterator[Attempt]:
    logs = np.log(np.abs(_thinned(values[:, values.all(0)])))
    weights = np.abs(np.append(regression(logs[-1], logs[:-1])[0], 1))
    gaps = np.array([member.is_missing.sum() for member in members])
    target = _likeliest_target(members, weights < 1.2 * weights.min(), gaps)
    others = [i for i in range(len(members)) if i != target]
    slopes = regression(logs[target], logs[others])[0]
    powers = np.rint(2 * slopes) / 2
    if np.abs(slopes - powers).max() > 0.1 or not powers.all() or np.abs(powers).max() > 4:
        return
    # A recorded square leaves the sign of its missing source open, which a formula cannot.
    signed = [members[i] for i, power in zip(others, powers) if power % 2 == 0 and members[i].tally[0][0] < 0]
    if any((source.is_missing & ~members[target].is_missing).any() for source in signed):
        return
    rest = logs[target] - powers @ logs[others]
    typical, spread = np.exp(np.median(rest)), np.median(np.abs(rest - np.median(rest)))
    factors = [
        (power > 0, quoted(members[i].name) + (f"**{abs(power):g}" if abs(power) != 1 else ""))
        for power, i in zip(powers, others)
    ]
    above = " * ".join(text for is_above, text in factors if is_above)
    below = "".join(f" / {text}" for is_above, text in factors if not is_above)
    steps = np.array([members[i].step / 2 for i in others])
    for latitude in (3, 0.1):
        constant = _simplest(typical, typical * (latitude * spread + 1e-9))
        computed = constant * np.prod(values[others].T ** powers, axis=1)
        slack = np.nansum(np.abs(powers * steps * computed[:, None] / values[others].T), axis=1)
        yield target, (_scaled(constant, above) if above else written(constant)) + below, computed, slack


def _logarithm(members: list[Seen], values: Array) -> Iterator[Attempt]:
    for name in ("log", "log10", "log2", "log1p"):
        computed, rounded = getattr(np, name)([values[0], values[0] + members[0].step / 2])
        if np.isfinite(computed).all():
            yield 1, f"{name}({quoted(members[0].name)})", computed, rounded - computed


def _simplest(value: float, tolerance: float) -> float:
    """The number within `tolerance` that takes fewest digits to write, as a factor or as a divisor."""
    if abs(value) <= tolerance:
        return 0.0
    for digits in range(1, 12):
        for candidate in (float(f"{value:.{digits}g}"), 1 / float(f"{1 / value:.{digits}g}")):
            if abs(candidate - value) <= tolerance:
                return candidate
    return float(value)


def _scaled(factor: float, text: str) -> str:
    if factor == 1:
        return text
    is_divisor = factor != 0 and len(written(1 / factor)) < len(written(factor))
    return f"{text} / {written(1 / factor)}" if is_divisor else f"{written(factor)} * {text}"
