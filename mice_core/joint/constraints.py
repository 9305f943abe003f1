"""What binds imputed cells to other columns: rules that compute, guards that forbid, and totals that tie."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula import Expression, Term, expression, quoted
from mice_core.joint.layout import Layout
from mice_core.joint.parts import RESPONSE, Guard, Rule, hidden
from mice_core.joint.relations import as_value

_FARTHEST = 3  # observed ranges beyond the observed values


def known_and_rules(layout: Layout) -> tuple[dict[str, Array], list[Rule]]:
    """The values that every chain shares, and how to compute the rest from imputed cells."""
    known = {name: layout.values[name] for name in (*layout.usable, *layout.order)}
    known = {name: values for name, values in known.items() if name in layout.usable or not np.isnan(values).any()}
    rules = []
    for name in filter(known.__contains__, layout.order):
        if name in layout.derived:
            rules.append(Rule(name, layout.derived[name], np.isnan(known[name])))
        elif name in layout.conditions:
            column, filler = layout.columns[name], _filler(layout, name)
            known[name] = np.where(column.missing & ~layout.gaps(name), filler, column.values)
            seen = layout.seen(name)
            known[hidden(name)] = np.where(seen | layout.gaps(name), column.values, column.values[seen][0])
            parts = (layout.conditions[name], Expression("column", hidden(name)), Expression("constant", filler))
            rules.append(Rule(name, Expression("where", parts=parts), layout.gaps(name)))
    if layout.analysis:
        with np.errstate(all="ignore"):
            known[RESPONSE] = layout.analysis.response(known)
        rules.append(Rule(RESPONSE, layout.analysis.response, np.isnan(known[RESPONSE])))
    return known, rules


def _filler(layout: Layout, name: str) -> float:
    """Where a variable does not apply and stays empty, it predicts as a typical value; its gate makes up the rest."""
    observed, otherwise = np.sort(layout.values[name][layout.seen(name)]), layout.plan.variable(name).otherwise
    if not observed.size:
        raise InputError(f"'{name}' is never observed where '{layout.plan.variable(name).only_if}' holds.")
    return float(observed[len(observed) // 2]) if otherwise is None else as_value(layout.columns[name], otherwise)


def guards(layout: Layout, terms: Iterable[Term], rules: Iterable[Rule]) -> Iterator[Guard]:
    everywhere = np.ones(layout.size, bool)
    computed = [*(factor.inner for term in terms for factor in term.factors), *(rule.formula for rule in rules)]
    for inner in dict.fromkeys(inner for inner in computed if inner.is_partial):
        yield Guard(Expression("==", parts=(inner, inner)), everywhere)  # false only where undefined

    for name in layout.usable:
        variable, itself = layout.plan.variable(name), Expression("column", name)
        for sign, bound, stated in zip((">=", "<="), layout.row_bounds(name), (variable.lower, variable.upper)):
            if bound is not None:
                condition = Expression(sign, parts=(itself, bound))
                if broken := int(np.sum(condition(layout.values)[layout.seen(name)] == 0)):
                    raise InputError(f"In {broken:,} rows the observed '{name}' lies beyond its bound '{stated}'.")
                yield Guard(condition, layout.seen(name))
            elif name in layout.derived and isinstance(stated, float) and np.isfinite(stated):
                yield Guard(Expression(sign, parts=(itself, Expression("constant", stated))), layout.gaps(name))

    for name in layout.incomplete if layout.is_compatible else ():
        # One outlying outcome can pull a cell far along a tail that advice only guessed at, and the fits then follow.
        column, is_guessed = layout.columns[name], "model" in (layout.plan.variable(name).assumed or ())
        is_weighed = not layout.stage(name) and layout.place(name) != "covariates_only"
        if is_guessed and is_weighed and not column.levels and column.censored is None:
            low, high = float(column.observed.min()), float(column.observed.max())
            distance = expression(f"abs({quoted(name)} - ({(low + high) / 2!r}))", layout.columns)
            reach = Expression("constant", (0.5 + _FARTHEST) * (high - low))
            yield Guard(Expression("<=", parts=(distance, reach)), layout.gaps(name))

    for name, condition in layout.conditions.items():
        # A recorded answer shows that the question was asked; a value seen only where it was not shows the opposite.
        values, applies = layout.values[name], layout.applies(name)
        is_open = np.isnan(applies) & ~np.isnan(values)
        is_filler = np.isin(values, values[applies == 0])
        yield Guard(condition, is_open & ~is_filler)
        never = Expression("==", parts=(condition, Expression("constant", 0.0)))
        yield Guard(never, is_open & is_filler & ~np.isin(values, values[applies == 1]))


def ties(layout: Layout) -> Iterator[tuple[str, str, Array]]:
    """(total, the part that follows from the others, rows) wherever a recorded total has several parts missing."""
    taken = {name: np.zeros(layout.size, bool) for name in layout.incomplete}
    for total, formula in layout.derived.items():
        is_recorded = ~layout.columns[total].missing
        remaining = is_recorded & np.any([layout.columns[name].missing for name in formula.names], axis=0)
        for source in layout.sources(formula.names):
            if source in taken:
                is_tied = remaining & layout.gaps(source)
                if (is_tied & taken[source]).any():
                    raise InputError(f"Two recorded derived variables both bind a missing '{source}'. Ignore one.")
                taken[source] |= is_tied
        for partner in reversed(formula.names):
            if partner in taken and partner not in layout.conditions and formula.can_solve(partner):
                rows = remaining & layout.gaps(partner)
                others = np.any([layout.columns[name].missing for name in formula.names if name != partner], axis=0)
                if (rows := rows & others).any():
                    yield total, partner, rows
                remaining &= ~rows
        if remaining.any():
            raise InputError(
                f"In {remaining.sum():,} rows '{total}' is recorded, but its formula cannot be solved for the "
                f"missing source. Clear '{total}' there, or do not declare it derived."
            )
