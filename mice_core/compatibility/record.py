"""One gap's distribution taken apart: its own model, the likelihood that weighs it, and their product."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from mice_core.arrays import Array
from mice_core.compatibility.fitted import FittedJoint
from mice_core.evidence import design_of, plain_terms
from mice_core.joint import Layout, Step
from mice_core.joint.parts import RESPONSE
from mice_core.models import Distribution
from mice_core.models.distributions import LOG_ROOT_TWO_PI, Gaussian
from mice_core.models.solvers import LeastSquares
from mice_core.sampler import Conditional, draws

OWN, LIKELIHOOD, PRODUCT, PLAIN = "Its own model", "Likelihood (rescaled)", "Drawn from", "Plain normal regression"
_POINTS, _MOST_BARS, _TAIL = 240, 40, 0.002


@dataclass(frozen=True, eq=False)
class Record:
    curves: pd.DataFrame  # curve, value, height (a density)
    masses: pd.DataFrame  # curve, value (as text), height (a probability)
    given: dict[str, str]  # the record's other values, the analysis's first
    is_weighted: bool
    mean: float | None  # of the product; None for a category
    sd: float | None


def record(fitted: FittedJoint, step: Step, row: int) -> Record:
    name, layout = step.own.name, fitted.layout
    fits = {factor: fitted.fit(factor) for factor in (step.own, *step.later)}
    conditional = Conditional(fitted.space, step, np.array([row]), fits)
    own, levels, given = conditional.own(), layout.columns[name].levels, _given(layout, step, row)

    def weight(values: Array) -> Array:
        return np.fmax(conditional.weight(values[:, None])[:, 0], -np.inf)

    nodes, log_masses = _nodes(conditional, own)
    log_total = logsumexp(log_masses)
    shares = np.exp(log_masses - log_total)
    mean = float(shares @ nodes)
    sd = float(np.sqrt(shares @ (nodes - mean) ** 2))
    plain = None if levels else _plain_normal(fitted, name, given, row)
    ends = [*np.quantile(nodes, [_TAIL, 1 - _TAIL], weights=shares, method="inverted_cdf")]
    ends += [
        *own.quantile(np.array([[0.01], [0.99]]))[:, 0],
        *(plain.quantile(np.array([0.01, 0.99])) if plain else ()),
    ]
    line = np.linspace(min(ends), max(ends), _POINTS)

    # A value with a probability of its own is a bar, unless there are so many that they read as a curve.
    atoms = np.unique(nodes if levels else nodes[(nodes >= line[0]) & (nodes <= line[-1])])
    atoms = atoms[(own.score_below(atoms[:, None]) < own.score(atoms[:, None]))[:, 0]]
    is_discrete = step.own.model.support.is_whole or not step.own.model.has_density
    on_line = line[~np.isin(line, atoms)]
    if len(atoms) > _MOST_BARS and not levels:
        on_line, atoms = np.unique(np.rint(line)), atoms[:0]
    elif is_discrete:
        on_line = line[:0]

    def heights(values: Array) -> dict[str, Array]:
        log_own = own.log_density(values[:, None])[:, 0] if len(values) else values
        if not (conditional.is_weighted and len(values)):
            return {PRODUCT: np.exp(log_own)}
        log_weight = weight(values)
        found = {OWN: np.exp(log_own), PRODUCT: np.exp(log_own + log_weight - log_total)}
        return found | {LIKELIHOOD: np.exp(log_weight - log_weight.max()) * max(h.max() for h in found.values())}

    curves = [_frame(curve, on_line, height) for curve, height in heights(on_line).items()]
    curves += [_frame(PLAIN, line, np.exp(plain.log_density(line)))] if plain else []
    labels = [str(levels[int(atom)]) if levels else f"{atom:g}" for atom in atoms]
    # Rescaled over a single pile, a likelihood would say nothing.
    masses = [_frame(c, labels, height) for c, height in heights(atoms).items() if is_discrete or c != LIKELIHOOD]
    shown = {other: _shown(fitted, other, row) for other in given}
    return Record(
        pd.concat(curves), pd.concat(masses), shown, conditional.is_weighted, *((None, None) if levels else (mean, sd))
    )


def _nodes(conditional: Conditional, own: Distribution) -> tuple[Array, Array]:
    """Values that cover the product, and their log masses."""
    if own.outcomes is not None:
        values = own.outcomes[:, None]
        return own.outcomes, (own.log_density(values) + conditional.weight(values))[:, 0]
    centres, _, log_masses = draws.grid(lambda rows: own, conditional.weight, conditional.everyone)
    values = own.value(centres)[:, 0]
    return values[np.isfinite(values)], log_masses[np.isfinite(values), 0] - LOG_ROOT_TWO_PI


def _given(layout: Layout, step: Step, row: int) -> list[str]:
    """A later variable that is missing here, and that nothing follows, tells nothing about the gap."""
    later = [factor for factor in step.later if row not in factor.left_out]
    factors = (*later, step.own)
    names = [name for f in later for name in (layout.outcomes if f.key == RESPONSE else [f.name])]
    names += [name for factor in factors for term in factor.terms for name in term.names]
    barred = {step.own.name, *layout.dependants(step.own.name)}
    return sorted((name for name in dict.fromkeys(names) if name not in barred), key=layout.auxiliaries.__contains__)


def _plain_normal(fitted: FittedJoint, name: str, given: list[str], row: int) -> Gaussian:
    """Least squares on the same variables, over the rows where `name` is observed."""
    seen, values = np.flatnonzero(fitted.layout.seen(name)), fitted.space.values
    design = design_of(plain_terms(fitted.layout, given), values, np.append(seen, row))
    coefficients, sd = LeastSquares.of(design.take(np.arange(len(seen))), values[name][seen]).draw(None)
    return Gaussian(coefficients @ design.x[:, -1], sd)


def _shown(fitted: FittedJoint, name: str, row: int) -> str:
    column, value = fitted.layout.columns[name], fitted.space.values[name][row]
    return (str(column.levels[int(value)]) if column.levels else f"{value:.4g}") + " (imputed)" * int(
        column.missing[row]
    )


def _frame(curve: str, values: Array | list[str], heights: Array) -> pd.DataFrame:
    return pd.DataFrame({"curve": curve, "value": values, "height": np.nan_to_num(heights, posinf=0)})
