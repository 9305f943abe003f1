"""What an analysis predicts along one variable, with the others held at typical values, pooled by Rubin's rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from mice_core.arrays import Array
from mice_core.columns import Column
from mice_core.errors import InputError, did_you_mean
from mice_core.formula import AnalysisModel
from mice_core.inference.fitting import Estimate
from mice_core.inference.pooling import rubin
from mice_core.joint import Layout
from mice_core.joint.relations import as_value
from mice_core.words import listing, number

_POINTS = 60
_MOST_GROUPS = 6
_FEWEST_BEYOND = 5  # values beyond each end of a curve, which then neither extrapolates nor tells an extreme


@dataclass(frozen=True, eq=False)
class FittedCurve:
    along: str
    by: str | None
    table: pd.DataFrame  # group, x, fitted, ci_low, ci_high
    quantity: str  # what is fitted, in words
    held: dict[str, str]  # the other variables' values
    reference: dict[str, str]  # for hazard ratios, the values that they compare with

    @property
    def caption(self) -> str:
        def told(values: dict[str, str]) -> str:
            return listing((f"{name} = {value}" for name, value in values.items()), 12)

        text = f"{self.quantity}, with its pooled 95% interval at each point"
        text += f", relative to {told(self.reference)}" if self.reference else ""
        return text + (f". Held at the median or the commonest level: {told(self.held)}." if self.held else ".")


def variables_of(layout: Layout, analysis: AnalysisModel) -> list[str]:
    """Those that can be varied: not the ones that are computed from others of the analysis."""
    names = list(dict.fromkeys(name for term in analysis.terms for name in term.names))
    return [name for name in names if not (name in layout.derived and {*layout.derived[name].names} <= {*names})]


def worth_drawing(layout: Layout, analysis: AnalysisModel) -> list[tuple[str, str | None]]:
    """(along, by) for each interaction and curve, whose coefficients are hard to read. Numbers go along the axis."""
    free = variables_of(layout, analysis)
    bent = []
    for term in analysis.terms:
        names = [n for name in term.names for n in ((name,) if name in free else layout.derived[name].names)]
        if not term.is_plain or term.names[0] not in free:
            bent.append(list(dict.fromkeys(name for name in names if name in free)))
    bent = [names for names in bent if len(names) > 1 or (names and not _is_category(layout.columns[names[0]]))]
    curved = {names[0] for names in bent if len(names) == 1}
    found: dict[tuple[str, str | None], None] = {}
    for names in sorted(bent, key=len, reverse=True):
        along, *others = sorted(names, key=lambda name: (bool(layout.columns[name].levels), name not in curved))
        if others or all(along != drawn for drawn, _ in found):
            found[along, next(iter(others), None)] = None
    return list(found)


@np.errstate(all="ignore")
def fitted_curve(
    layout: Layout, analysis: AnalysisModel, fits: Sequence[Estimate], along: str, by: str | None = None
) -> FittedCurve:
    """Pooled on the linear predictor's scale, where Rubin's rules hold, and then turned into the outcome's."""
    free, columns = variables_of(layout, analysis), layout.columns
    for name in (along, *filter(None, [by])):
        if name not in free:
            raise InputError(f"The analysis has no variable '{name}' to vary.{did_you_mean(name, free)}")
    if along == by:
        raise InputError(f"A curve along '{along}' cannot be split by it too.")
    grids = [(value, _grid(columns[along], rows & (layout.applies(along) == 1))) for value, rows in _groups(layout, by)]
    x = np.concatenate([np.empty(0), *(grid for _, grid in grids)])
    if not x.size:
        raise InputError(f"Too few values of '{along}' are observed to draw a curve.")
    groups = np.concatenate([np.full(len(grid), value) for value, grid in grids])

    varied = {along: x} | ({by: groups} if by else {})
    is_asked = np.all([layout.applies(name) == 1 for name in varied], axis=0)
    typical = {name: _typical(layout, name, is_asked) for name in analysis.formula.covariate_names}
    values = _values(layout, typical, varied)
    design, offset = _design(analysis, values)
    if analysis.family == "cox":  # with no intercept, only contrasts have a meaning
        reference_values = _values(layout, typical, {along: np.array([typical[along]])})
        design = (design - _design(analysis, reference_values)[0])[:, 1:]
    estimates = np.array([design @ fit.coefficients + offset for fit in fits])
    variances = np.array([np.einsum("ij,ij->i", design @ fit.covariance, design) for fit in fits])
    pooled = rubin(estimates, variances, min(fit.df for fit in fits))
    back = {"linear": np.positive, "logistic": special.expit}.get(analysis.family, np.exp)
    table = pd.DataFrame(
        {
            "group": [_written(columns[by], value) if by else "All" for value in groups],
            "x": [_written(columns[along], value) for value in x] if columns[along].levels else x,
            "fitted": back(pooled["estimate"]),
            **{end: back(pooled[end]) for end in ("ci_low", "ci_high")},
        }
    )
    written = {name: _written(columns[name], value) for name, value in typical.items()}
    held = {name: text for name, text in written.items() if name not in varied and (name in free or analysis.offsets)}
    held |= {name: f"{held[name]} where it applies" for name in held.keys() & layout.conditions.keys()}
    reference = {name: written[name] for name in varied if analysis.family == "cox"}
    return FittedCurve(along, by, table.dropna(), _quantity(analysis), held, reference)


def _quantity(analysis: AnalysisModel) -> str:
    if analysis.family == "cox":
        return "Hazard ratio"
    return f"Probability of {analysis.event}" if analysis.event else f"Mean of {analysis.formula.outcome[0]}"


def _is_category(column: Column) -> bool:
    return column.has_text_levels or column.kind in ("binary", "nominal")


def _typical(layout: Layout, name: str, rows: Array) -> float:
    """Among `rows`, if it is seen in any."""
    seen = layout.seen(name)
    observed = layout.values[name][seen & rows if (seen & rows).any() else seen]
    if _is_category(layout.columns[name]):
        return float(np.bincount(observed.astype(int)).argmax())
    return float(np.quantile(observed, 0.5, method="lower"))


def _groups(layout: Layout, by: str | None) -> list[tuple[float, Array]]:
    """The commonest levels, each with its own rows, or three percentiles of a number, each with all."""
    everyone = np.ones(layout.size, bool)
    if by is None:
        return [(0.0, everyone)]
    column = layout.columns[by]
    if column.levels:
        commonest = np.argsort(-np.bincount(column.observed.astype(int)), kind="stable")[:_MOST_GROUPS]
        return [(float(position), column.values == position) for position in sorted(commonest)]
    return [(value, everyone) for value in np.unique(np.quantile(column.observed, [0.1, 0.5, 0.9], method="lower"))]


def _grid(column: Column, rows: Array) -> Array:
    observed = np.sort(column.values[rows & ~column.missing])
    if column.levels:
        return np.flatnonzero(np.bincount(observed.astype(int)) >= _FEWEST_BEYOND).astype(float)
    beyond = max(_FEWEST_BEYOND, len(observed) // 100)
    return np.linspace(observed[beyond], observed[-1 - beyond], _POINTS) if len(observed) > 2 * beyond else np.empty(0)


def _values(layout: Layout, typical: dict[str, float], varied: dict[str, Array]) -> dict[str, Array]:
    """Derived variables follow their sources. A skipped one takes its `otherwise`; with none there is no prediction."""
    size = len(next(iter(varied.values())))
    values = {name: np.full(size, value) for name, value in typical.items()} | varied
    for name in filter(values.__contains__, layout.order):
        computed = layout.derived.get(name) or layout.conditions.get(name)
        if computed is None or not {*computed.names} <= values.keys():
            continue
        if name in layout.derived:
            values[name] = computed(values)
        else:
            otherwise = layout.plan.variable(name).otherwise
            filler = np.nan if otherwise is None else as_value(layout.columns[name], otherwise)
            values[name] = np.where(computed(values) == 1, values[name], np.nan if name in varied else filler)
    return values


def _design(analysis: AnalysisModel, values: dict[str, Array]) -> tuple[Array, Array]:
    size = len(next(iter(values.values())))
    columns = [np.ones(size), *(column for term in analysis.terms for column in term(values))]
    return np.array(columns).T, sum((offset(values) for offset in analysis.offsets), np.zeros(size))


def _written(column: Column, value: float) -> str:
    return str(column.levels[int(value)]) if column.levels else number(value)
