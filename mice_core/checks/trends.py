"""How a summary of the observed and of the imputed values changes along a predictor or a term."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.checks.contrast import IMPUTED, Contrast, Series, Tally
from mice_core.checks.distributions import Distributions, distributions
from mice_core.checks.groups import CHANCE, Groups
from mice_core.checks.run import redrawn
from mice_core.findings import Finding
from mice_core.formula import Term, Values

MEAN, SPREAD = "Mean", "Standard deviation"
_FEWEST_FOR_A_POINT = 3
_BY_PREDICTOR = ("curvature", "omitted_predictor", "spread")
_BY_TERM = ("flattened_term", "unrepresented_term")
_BY_DISTRIBUTION = (
    *("shape", "point_mass", "impossible_values", "implausible_range", "extreme_values", "extreme_truncation"),
    *("extrapolation", "few_positive_cases", "model_too_large", "censored_cells"),
)


@dataclass(frozen=True, eq=False)
class Trend:
    along: str
    points: pd.DataFrame  # label, x, statistic, source, imputation, value, low, high; as in `Distributions`
    titles: dict[str, str]  # of each statistic's axis
    is_numeric: bool  # otherwise `x` is a level's position


def relation(contrast: Contrast, by: str) -> Trend:
    """A number's mean and spread, and the share of each level or point mass, along a column or `CHANCE`."""
    groups, split = contrast.grouped(by, _bins(contrast))
    points, name, column = np.array(list(contrast.points)), contrast.name, contrast.column
    titles = {MEAN: f"Mean of {name}", SPREAD: f"SD of {name}"}
    titles |= {f"Share at {label}": f"Share of {name} = {label}" for label in contrast.points.values()}

    def statistics(values: Array) -> Array:
        return np.array([values.mean(), values.std(), *(values == points[:, None]).mean(axis=1)])

    tally = contrast.tally(len(groups.labels), split, statistics)
    first = 0 if not column.levels else len(titles) - 1 if len(column.levels) == 2 else 2
    shown = dict(list(titles.items())[first:])
    return _trend("Chance of being missing" if by == CHANCE else by, groups, tally, shown, first)


@np.errstate(all="ignore")
def term_trend(contrast: Contrast, term: Term) -> Trend:
    """The outcome along a term of the analysis, where the variable was observed and where it was imputed."""
    run, analysis = contrast.run, contrast.layout.analysis
    assert analysis

    def around(series: Series) -> Values:
        names = {*analysis.names, *contrast.layout.sources(analysis.names)}
        values = {name: run.values(series.imputation, name) for name in names}
        return redrawn(contrast.layout, values, series.rows, contrast.name, series.values)

    def along(series: Series) -> Array:
        return around(series)[term.names[0]] if len(term.names) == 1 else term(around(series))[-1]

    def outcome(series: Series) -> Array:
        response = analysis.response(around(series))
        return (response > 0).astype(float) if analysis.event else response

    groups = Groups.bins(np.concatenate([along(contrast.observed), along(contrast.imputed[0])]), 10, contrast.fewest)
    tally = contrast.tally(len(groups.labels), lambda s: groups.of(along(s)), lambda y: y.mean(keepdims=True), outcome)
    title = f"Share with {analysis.event}" if analysis.event else f"Mean of {analysis.formula.outcome[0]}"
    return _trend(term.names[0] if len(term.names) == 1 else term.labels[-1], groups, tally, {MEAN: title}, 0)


def has_backing(finding: Finding) -> bool:
    is_along_predictor = finding.kind in _BY_PREDICTOR and finding.predictor is not None
    return is_along_predictor or finding.kind in (*_BY_DISTRIBUTION, *_BY_TERM)


def backing(contrast: Contrast, finding: Finding) -> Distributions | Trend | None:
    """What shows a finding on the contrast's variable. A trend holds the one statistic that matters."""
    if not has_backing(finding):
        return None
    terms = contrast.layout.analysis.terms if contrast.layout.analysis and finding.kind in _BY_TERM else ()
    if named := [term for term in terms if f" {term.text}. " in finding.message]:
        return term_trend(contrast, named[0])
    if finding.kind not in _BY_PREDICTOR or finding.predictor is None:
        return distributions(contrast, finding.predictor)
    trend = relation(contrast, finding.predictor)
    statistic = SPREAD if finding.kind == "spread" and SPREAD in trend.titles else next(iter(trend.titles))
    points = trend.points[trend.points["statistic"] == statistic]
    return Trend(trend.along, points, {statistic: trend.titles[statistic]}, trend.is_numeric)


def _bins(contrast: Contrast) -> int:
    return int(np.clip(min(len(contrast.observed.rows) // 25, len(contrast.imputed[0].rows) // 8), 4, 10))


def _trend(along: str, groups: Groups, tally: Tally, titles: dict[str, str], first: int) -> Trend:
    points = tally.frame(slice(first, None), statistic=list(titles))
    group = points.pop("group").to_numpy()
    rows = np.where(points["source"] == IMPUTED, tally.imputed_rows[group], tally.observed_rows[group])
    points.insert(0, "x", group if groups.centres is None else groups.centres[group])
    points.insert(0, "label", np.array(groups.labels)[group])
    is_spread = points["statistic"] == SPREAD
    return Trend(along, points[~is_spread | (rows >= _FEWEST_FOR_A_POINT)], titles, groups.centres is not None)
