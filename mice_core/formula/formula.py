"""The algebra of terms: what `a * b`, `(a + b)**2` and `- c` expand to."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from mice_core.errors import InputError
from mice_core.formula.syntax import Node, parse

MAX_TERMS = 500
Product = tuple[Node, ...]  # the factors of one term


@dataclass(frozen=True)
class Formula:
    outcome: tuple[Node, ...]  # one expression, or Surv's time and event
    terms: tuple[Product, ...]
    offsets: tuple[Node, ...]

    @property
    def outcome_names(self) -> tuple[str, ...]:
        return _names(self.outcome)

    @property
    def covariate_names(self) -> tuple[str, ...]:
        return _names([*(factor for term in self.terms for factor in term), *self.offsets])

    @property
    def predictors(self) -> tuple[str, ...]:
        """Its terms as a plan lists them. An imputation model gives an offset a coefficient of its own."""
        offsets = [inner if inner.kind in ("name", "call") else f"I({inner})" for inner in self.offsets]
        return (*(":".join(map(str, term)) for term in self.terms), *map(str, offsets))


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    tree = parse(text)
    if tree.kind != "~":
        raise InputError(f"A formula is an outcome, a ~ and terms, as in 'y ~ x + z'. '{text[:120]}' is not.")
    left, right = tree.parts
    if left.kind == "call" and left.value == "Surv":
        if len(left.parts) != 2:
            raise InputError("Surv takes a time and an event, as in Surv(time, status == 2).")
        outcome: tuple[Node, ...] = left.parts
    elif left.kind in ("name", "call", "brackets"):
        outcome = (left,)
    else:
        raise InputError(f"The outcome must be one column or expression, as in I({left}).")
    terms = _expanded(right)
    offsets = [term for term in terms if any(factor.kind == "call" and factor.value == "offset" for factor in term)]
    if any(len(term) > 1 or len(term[0].parts) > 1 for term in offsets):
        raise InputError("An offset takes one value and stands alone, as in '+ offset(log(years))'.")
    ordered = sorted((term for term in terms if term not in offsets), key=len)
    formula = Formula(outcome, tuple(ordered), tuple(term[0].parts[0] for term in offsets))
    if not all(part.names for part in outcome):
        raise InputError(f"The outcome '{left}' names no column.")
    for name in set(formula.outcome_names) & set(formula.covariate_names):
        if all(part.kind == "name" for part in outcome):
            raise InputError(f"'{name}' is the outcome, so it cannot be a predictor too.")
    return formula


def parse_terms(texts: Iterable[str]) -> tuple[Product, ...]:
    return tuple(_distinct(term for text in texts for term in _expanded(parse(text))))


def _names(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for node in nodes for name in node.names))


def _distinct(terms: Iterable[Product]) -> list[Product]:
    first: dict[frozenset[Node], Product] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    return list(first.values())


def _products(left: list[Product], right: list[Product]) -> list[Product]:
    if len(left) * len(right) > 10 * MAX_TERMS:
        raise InputError(f"The formula expands to more than {MAX_TERMS} terms.")
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


def _expanded(node: Node) -> list[Product]:
    match node.kind, node.parts:
        case "name" | "call", _:
            terms: list[Product] = [(node,)]
        case "number", _ if node.value == "1":
            terms = []
        case "brackets", (inner,):
            terms = _expanded(inner)
        case "+", parts:
            terms = [term for part in parts for term in _expanded(part)]
        case "-", (left, right) if right.kind != "number":
            removed = set(map(frozenset, _expanded(right)))
            terms = [term for term in _expanded(left) if frozenset(term) not in removed]
        case ":" | "*", (left, right) if "number" not in (left.kind, right.kind):
            a, b = _expanded(left), _expanded(right)
            terms = (a + b if node.kind == "*" else []) + _products(a, b)
        case "**" | "^", (left, Node("number", "2" | "3" | "4" as order)) if len(base := _expanded(left)) > 1:
            terms = base
            for _ in range(int(order) - 1):
                terms = _distinct(terms + _products(terms, base))
        case ("number", _) | ("-" | "negative", (*_, Node("number"))):
            raise InputError(f"'{node}' is not supported: every analysis has an intercept. Put arithmetic in I(...).")
        case _:
            raise InputError(f"'{node}' is not a term. For arithmetic, write I({node}).")
    terms = _distinct(terms)
    if len(terms) > MAX_TERMS:
        raise InputError(f"The formula expands to more than {MAX_TERMS} terms.")
    return terms
