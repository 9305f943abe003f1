"""The terms through which predictors enter a model, and the search for curves and interactions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from mice_core.advice.candidates import weighs_covariates
from mice_core.advice.heldout import Trial
from mice_core.advice.predictors import room
from mice_core.errors import InputError
from mice_core.evidence import added_value, design_of
from mice_core.formula import quoted
from mice_core.joint import Layout
from mice_core.models import Design, Model

WORTH_TRYING = 0.01  # the p-value of a score test that earns an idea a held-out trial
_MOST_IDEAS = 4
_SPLINE, _BEND, _LOG = "cr({}, df=3)", "cr({}, df=2)", "log({})"


@dataclass(frozen=True)
class MeanFunction:
    stated: tuple[str, ...] = ()  # terms to use as they are
    names: tuple[str, ...] = ()  # columns
    curves: dict[str, str] = field(default_factory=dict)  # column -> a pattern for its term
    pairs: tuple[tuple[str, str], ...] = ()

    def predictors(self, layout: Layout, name: str, model: Model) -> list[str]:
        """Terms for `model` of `name`, without those that compatibility adds anyway.

        Two imputed variables that each enter the other's exponent can drive each other to infinity. So where the mean
        is not linear, an imputed number enters by its normal scores, which are bounded.
        """
        feeds_back = not (model.form == "linear" or layout.columns[name].levels or layout.stage(name))

        def entered(other: str) -> str:
            column = layout.columns[other]
            is_risky = feeds_back and not column.levels and column.missing.any()
            return f"scores({quoted(other)})" if is_risky else quoted(other)

        singles = [
            self.curves.get(other, "{}").format(entered(other)) for other in dict.fromkeys([*self.names, *self.curves])
        ]
        products = [f"{entered(a)}*{entered(b)}" for a, b in self.pairs]
        required = layout.required_predictors(name)
        return [term for term in (*self.stated, *singles, *products) if term not in required]

    def design(self, trial: Trial, model: Model) -> Design:
        layout, name = trial.layout, trial.factor.name
        return trial.design(layout.bound([*layout.required_predictors(name), *self.predictors(layout, name, model)]))

    def __or__(self, other: MeanFunction) -> MeanFunction:
        return replace(self, curves=self.curves | other.curves, pairs=self.pairs + other.pairs)

    @property
    def additions(self) -> list[str]:
        curves = [f"a curve in {name}" for name in self.curves]
        return curves + [f"an interaction of {a} and {b}" for a, b in self.pairs]


def improved(trial: Trial, model: Model, mean: MeanFunction) -> MeanFunction:
    """Take the most promising curve or interaction for as long as it clearly improves the held-out score."""
    layout, name = trial.layout, trial.factor.name
    column = layout.columns[name]
    if column.kind == "nominal":  # its residuals have no order to bend
        return mean
    most = 1.5 * room(layout, trial.y[trial.is_scored], bool(column.levels))
    design, score = mean.design(trial, model), None
    residuals, ideas = trial.residuals(model, design), []
    for idea in _ideas(trial, mean):
        try:
            terms = layout.bound(idea.predictors(layout, name, model))
        except InputError:  # too few distinct values for a spline
            continue
        ideas.append((idea, design_of(terms, trial.space.values, trial.rows).x[1:]))

    for _ in range(_MOST_IDEAS):
        tested = [(*added_value(design, extra, residuals), idea, extra) for idea, extra in ideas]
        tested = [test for test in tested if 0 < test[1] <= most - design.width and chdtrc(*test[1::-1]) < WORTH_TRYING]
        if not tested:
            break
        (best, _), *ideas = [test[2:] for test in sorted(tested, key=lambda test: 2 * test[1] - test[0])]
        richer = (mean | best).design(trial, model)
        score = trial.scores(model, design) if score is None else score
        richer_score = trial.scores(model, richer)
        if score is not None and richer_score is not None and trial.gain(richer_score, score).is_clear:
            mean, design, score = mean | best, richer, richer_score
            residuals = trial.residuals(model, design)
    return mean


def bends(layout: Layout, name: str) -> MeanFunction:
    """For an outcome: one gentle bend in each imputed covariate that the analysis enters as a straight line.

    A freer curve could turn outside the data, and invite that covariate's draws there.
    """
    if not (layout.analysis and layout.stage(name) and name in layout.outcomes):
        return MeanFunction()
    alone = [term for term in layout.analysis.terms if len(term.names) == 1]
    curved = {term.names[0] for term in alone if not term.is_plain}
    curves = {}
    for column in (layout.columns[term.names[0]] for term in alone):
        if column.missing.any() and not column.levels and column.name not in curved:
            with suppress(InputError):  # too few distinct values
                layout.bound([_BEND.format(quoted(column.name))])
                curves[column.name] = _BEND
    return MeanFunction(curves=curves)


def _ideas(trial: Trial, mean: MeanFunction) -> Iterator[MeanFunction]:
    layout, name = trial.layout, trial.factor.name
    required = [term.names[0] for term in layout.bound(layout.required_predictors(name)) if term.is_plain]
    columns = [layout.columns[other] for other in dict.fromkeys([*required, *mean.names])]
    if weighs_covariates(layout, name):
        yield from (MeanFunction(curves={other: bend}) for other, bend in bends(layout, name).curves.items())
        columns = [column for column in columns if not column.missing.any()]
    for column in columns:
        if not column.levels:
            yield MeanFunction(curves={column.name: _SPLINE})
            if not column.missing.any() and column.values.min() > 0 and np.ptp(np.log(column.values)) > 2:
                yield MeanFunction(curves={column.name: _LOG})

    narrow = [c for c in columns if len(c.levels) <= 2 or not (c.has_text_levels or c.kind == "nominal")]
    with np.errstate(all="ignore"):
        links = [abs(np.corrcoef(trial.space.values[column.name][trial.rows], trial.y)[0, 1]) for column in narrow]
    for a, b in combinations([narrow[i] for i in np.argsort(np.nan_to_num(links))[-4:]], 2):
        if a.levels or b.levels or not (a.missing.any() and b.missing.any()):  # that product could feed on itself
            yield MeanFunction(pairs=((a.name, b.name),))
