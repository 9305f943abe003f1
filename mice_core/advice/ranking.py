"""The simplest model that is not clearly worse. Mean function, spread and family are separate decisions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from mice_core.advice.candidates import Candidate, adaptable
from mice_core.advice.heldout import Gain, Trial
from mice_core.advice.predictors import room
from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.evidence import added_value, design_of
from mice_core.formula import Term, quoted
from mice_core.models import Design, Model

FEWEST_TO_COMPARE = 30
_WORTH_TRYING = 0.01  # the p-value of a score test that earns an idea a held-out trial
_MOST_IDEAS = 5


@dataclass(frozen=True, eq=False)
class Ranking:
    chosen: Candidate
    predictors: list[str]
    curves: list[str]  # the terms that the mean function gained
    losses: dict[Candidate, Gain]  # how far each compared candidate is behind the best
    rows: int

    @property
    def reason(self) -> str:
        model, behind = self.chosen.model, [c for c, loss in self.losses.items() if loss.is_clear]
        if len(self.losses) < 2:
            why = "the simplest model that suits its values" + (
                f"; {self.rows} observed values are too few to compare others" * (self.rows < FEWEST_TO_COMPARE)
            )
        else:
            simpler = [c for c in behind if c.complexity <= self.chosen.complexity]
            why = f"of {len(self.losses)} models that respect its support, the simplest that was not clearly worse on held-out rows"
            if simpler:
                why += f" ({simpler[0].model.label} was, by {self.losses[simpler[0]].mean / self.losses[simpler[0]].error:.1f} standard errors)"
        curves = f" Its mean needed {', '.join(self.curves)}." if self.curves else ""
        return f"{model.label}: {why}.{curves}"


def rank(trial: Trial, listed: list[Candidate], predictors: list[str], may_bend: bool) -> Ranking:
    """`listed` is simplest first. `may_bend` says whether the mean function is open too."""
    admissible = [candidate for candidate in listed if candidate.is_admissible] or [adaptable(listed)]
    count = int(trial.is_scored.sum())
    if count < FEWEST_TO_COMPARE:
        return Ranking(admissible[0], predictors, [], {}, count)

    # The mean is judged first under a shape that fits anything, so that a wrong family is not taken for a curve.
    first = adaptable(listed)
    bent = _mean_function(trial, first.model, predictors) if may_bend else predictors
    design = trial.design(_terms(trial, bent))
    scores: dict[Candidate, Array] = {}
    for candidate in admissible if len(admissible) > 1 or first.model.has_spread else ():
        if (score := trial.scores(candidate.model, design)) is not None:
            scores[candidate] = score
            varying = candidate.varying(trial.layout, trial.factor.name)
            is_open = trial.layout.plan.variable(trial.factor.name).varying_spread is None
            if varying and is_open and _is_uneven(trial, candidate.model, design):
                if (score := trial.scores(varying.model, design)) is not None:
                    scores[varying] = score
    if not scores:
        return Ranking(admissible[0], bent, [term for term in bent if term not in predictors], {}, count)

    ceiling = np.max(list(scores.values()), axis=0)
    best = min(scores, key=lambda candidate: trial.gain(ceiling, scores[candidate]).mean)
    losses = {candidate: trial.gain(scores[best], score) for candidate, score in scores.items()}
    losses = dict(sorted(losses.items(), key=lambda item: (item[0].complexity, item[1].mean)))
    chosen = next(candidate for candidate, loss in losses.items() if not loss.is_clear)
    if bent != predictors and chosen is not first:  # the chosen family may not need the curves
        straight = trial.scores(chosen.model, trial.design(_terms(trial, predictors)))
        if straight is not None and not trial.gain(scores[chosen], straight).is_clear:
            bent = predictors
    return Ranking(chosen, bent, [term for term in bent if term not in predictors], losses, count)


def _terms(trial: Trial, predictors: list[str]) -> tuple[Term, ...]:
    return trial.layout.bound([*trial.layout.required_predictors(trial.factor.name), *predictors])


def _is_uneven(trial: Trial, model: Model, design: Design) -> bool:
    size = np.abs(trial.residuals(model, design))
    statistic, df = added_value(Design.of(rows=design.size), design.x[1:], size) if design.width > 1 else (0.0, 0)
    return bool(df and chdtrc(df, statistic) < _WORTH_TRYING)


def _mean_function(trial: Trial, model: Model, predictors: list[str]) -> list[str]:
    """Take the most promising curve or interaction while it clearly improves the held-out score."""
    column = trial.layout.columns[trial.factor.name]
    if column.kind == "nominal":  # its residuals have no order to bend
        return predictors
    most = 1.5 * room(trial.layout, trial.y[trial.is_scored], bool(column.levels))
    design, score = trial.design(_terms(trial, predictors)), None
    residuals = trial.residuals(model, design)
    ideas = {
        idea: design_of(trial.layout.bound([idea[1]]), trial.space.values, trial.rows).x[1:]
        for idea in _ideas(trial, predictors)
    }
    for _ in range(_MOST_IDEAS):
        tests = {idea: added_value(design, extra, residuals) for idea, extra in ideas.items()}
        promise = {
            i: s - 2 * df
            for i, (s, df) in tests.items()
            if df and chdtrc(df, s) < _WORTH_TRYING and design.width + df <= most
        }
        if not promise:
            break
        replaced, added = idea = max(promise, key=promise.__getitem__)
        ideas = {other: ideas[other] for other in promise if other != idea}
        richer = [*(term for term in predictors if term != replaced), added]
        richer_design = trial.design(_terms(trial, richer))
        score = trial.scores(model, design) if score is None else score
        richer_score = trial.scores(model, richer_design)
        if score is not None and richer_score is not None and trial.gain(richer_score, score).is_clear:
            predictors, design, score = richer, richer_design, richer_score
            residuals = trial.residuals(model, design)
    return predictors


def _ideas(trial: Trial, predictors: list[str]) -> Iterator[tuple[str | None, str]]:
    """(the term replaced, the term added)."""
    layout, name = trial.layout, trial.factor.name
    names = list(dict.fromkeys(term.names[0] for term in _terms(trial, predictors) if term.is_plain))
    if layout.stage(name):  # a curve in a variable whose draws this model weighs would invite draws where it turns
        names = [other for other in names if not layout.columns[other].missing.any()]
    for other in names:
        column, term = layout.columns[other], quoted(other)
        if column.levels:
            continue
        options = [f"cr({term}, df=3)"]
        is_positive = column.observed.min() > 0 and (
            not column.missing.any() or layout.plan.variable(other).bounds[0] >= 0
        )
        if is_positive and column.observed.max() > 10 * np.median(column.observed):
            options.append(f"log({term})")
        for option in options:
            try:
                layout.bound([option])
            except InputError:  # too few distinct values
                continue
            yield term, option
    small = [
        other
        for other in names
        if len(layout.columns[other].levels) <= 2
        or not layout.columns[other].has_text_levels
        and layout.columns[other].kind != "nominal"
    ]
    with np.errstate(all="ignore"):
        strength = {o: np.nan_to_num(abs(np.corrcoef(trial.space.values[o][trial.rows], trial.y)[0, 1])) for o in small}
    for a, b in combinations(sorted(small, key=strength.__getitem__)[-4:], 2):
        yield None, f"{quoted(a)}*{quoted(b)}"
