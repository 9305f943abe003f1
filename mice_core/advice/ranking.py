"""The simplest model that is not clearly worse. Mean function, spread and family are separate decisions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from mice_core.advice.candidates import Candidate, adaptable, weighs_covariates
from mice_core.advice.heldout import Gain, Trial
from mice_core.advice.mean_function import WORTH_TRYING, MeanFunction, bends, improved
from mice_core.arrays import Array
from mice_core.evidence import added_value
from mice_core.models import Design, Model

FEWEST_TO_COMPARE = 30
_HOPELESS = 0.1  # in log score per row behind the best: more than a varying spread makes up


@dataclass(frozen=True, eq=False)
class Ranking:
    chosen: Candidate
    mean: MeanFunction
    losses: dict[Candidate, Gain]  # how far each compared candidate is behind the best, simplest first
    rows: int

    @property
    def reason(self) -> str:
        simpler = [c for c, loss in self.losses.items() if loss.is_clear and c.complexity <= self.chosen.complexity]
        if len(self.losses) > 1:
            why = f"the simplest of {len(self.losses)} suitable models that was not clearly worse on held-out rows"
        elif self.rows < FEWEST_TO_COMPARE:
            why = f"the simplest model that respects its support, as {self.rows} values are too few to compare others"
        else:
            why = "the one model that suits its kind and support"
        additions = f"; its mean needed {' and '.join(self.mean.additions)}" if self.mean.additions else ""
        beaten = f" {simpler[0].model.label} was clearly worse." if simpler else ""
        return f"{self.chosen.model.label} is {why}{additions}.{beaten}"


def rank(trial: Trial, listed: list[Candidate], plain: MeanFunction, may_bend: bool) -> Ranking:
    """`listed` is simplest first. `may_bend` says whether the mean function is open too."""
    admissible = [candidate for candidate in listed if candidate.is_admissible] or [adaptable(listed)]
    layout, name, count = trial.layout, trial.factor.name, int(trial.is_scored.sum())
    if count < FEWEST_TO_COMPARE:
        return Ranking(admissible[0], plain, {}, count)

    # The mean is judged first under a shape that fits anything, so that a wrong family is not taken for a curve.
    first = adaptable(listed)
    mean = improved(trial, first.model, plain) if may_bend else plain
    scores = _scores(trial, admissible, mean) if len(admissible) > 1 or first.model.has_spread else {}
    if not scores:
        return Ranking(admissible[0], mean, {}, count)

    losses = dict(sorted(_losses(trial, scores).items(), key=lambda item: (item[0].complexity, item[1].mean)))
    chosen = next(candidate for candidate, loss in losses.items() if not loss.is_clear)
    if may_bend and chosen is not first:  # on its own scale, the chosen family may need other curves, or none
        mean = improved(trial, chosen.model, plain)
    if chosen is not admissible[0] and name in layout.outcomes and weighs_covariates(layout, name):
        # The analysis's own model has failed, so the rest of it is in doubt too. Errors of a learnt shape around a
        # slightly wrong line or spread pull covariates further astray than normal ones, and a test misses that.
        mean = mean | bends(layout, name) if may_bend else mean
        wider = chosen.varying(layout, name) if layout.plan.variable(name).varying_spread is None else None
        chosen = next((c for c in losses if wider and c.keys == wider.keys), wider or chosen)
    return Ranking(chosen, mean, losses, count)


def _scores(trial: Trial, admissible: list[Candidate], mean: MeanFunction) -> dict[Candidate, Array]:
    def scored(candidates: list[Candidate]) -> dict[Candidate, Array]:
        tried = {c: trial.scores(c.model, mean.design(trial, c.model)) for c in candidates}
        return {candidate: score for candidate, score in tried.items() if score is not None}

    scores = scored(admissible)
    if not scores or trial.layout.plan.variable(trial.factor.name).varying_spread is not None:
        return scores
    varying = [
        wider
        for candidate, loss in _losses(trial, scores).items()
        if (loss.mean < _HOPELESS or candidate is admissible[0])
        and (wider := candidate.varying(trial.layout, trial.factor.name))
        and _is_uneven(trial, candidate.model, mean.design(trial, candidate.model))
    ]
    return scores | scored(varying)


def _losses(trial: Trial, scores: dict[Candidate, Array]) -> dict[Candidate, Gain]:
    ceiling = np.max(list(scores.values()), axis=0)
    best = min(scores.values(), key=lambda score: trial.gain(ceiling, score).mean)
    return {candidate: trial.gain(best, score) for candidate, score in scores.items()}


def _is_uneven(trial: Trial, model: Model, design: Design) -> bool:
    if design.width == 1:
        return False
    statistic, df = added_value(Design.of(rows=design.size), design.x[1:], np.abs(trial.residuals(model, design)))
    return bool(df and chdtrc(df, statistic) < WORTH_TRYING)
