"""Every candidate for one variable side by side, for people to look at."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.advice.advisor import Advisor
from mice_core.advice.candidates import Candidate, candidates
from mice_core.advice.heldout import CLEARLY, SCORES, Trial
from mice_core.advice.ranking import Ranking, rank
from mice_core.advice.support import with_support
from mice_core.arrays import Array
from mice_core.joint import Layout
from mice_core.models import Design
from mice_core.sampler.chain import one_thread

MODEL_KEYS = ("model", "point_masses", "positive_part", "varying_spread")


@dataclass(frozen=True, eq=False)
class Comparison:
    """`table` has a row for each candidate, the suggested one first:

    label, assumes, verdict, is_suggested, is_worse, can_fit; keys (the change to the variable's plan that chooses it);
    loss and loss_error (held-out log score behind the best, per 100 rows); crps (in the variable's units);
    impossible (the share of its draws outside the support).
    """

    table: pd.DataFrame
    reason: str
    observed: Array  # the scored values; level positions for a category
    draws: dict[str, Array]  # by label: what each candidate draws for those same rows, had they been held out

    @property
    def losses(self) -> pd.DataFrame:
        """The compared rows of `table`, best first, with the low and high of the range that "clearly" means."""
        table = self.table.dropna(subset="loss").sort_values("loss")
        return table.assign(
            low=table["loss"] - CLEARLY * table["loss_error"], high=table["loss"] + CLEARLY * table["loss_error"]
        )


def compare(advisor: Advisor, name: str) -> Comparison:
    """As if the model of `name` were open. Predictors that the user listed are kept."""
    layout = _with_open_model(advisor.layout, name)
    with one_thread(), np.errstate(all="ignore"):
        pilot, space = advisor.pilot
        trial = Trial(
            pilot.with_plan(pilot.plan.with_variable(name, varying_spread=None)), space, space.joint.factors[name][0]
        )
        listed = candidates(layout, name)
        mean = Advisor(layout).mean(name)
        ranking = rank(trial, listed, mean, may_bend=layout.plan.variable(name).predictors is None)
        rows, draws = [], {}
        for candidate in dict.fromkeys([ranking.chosen, *ranking.losses, *listed]):
            model, loss = candidate.model, ranking.losses.get(candidate)
            row = {
                "label": model.label,
                "assumes": model.assumes,
                "verdict": _verdict(ranking, candidate),
                "is_suggested": candidate is ranking.chosen,
                "is_worse": bool(loss and loss.is_clear),
                "can_fit": not candidate.refusal,
                "keys": dict.fromkeys(MODEL_KEYS)
                | candidate.keys
                | {"predictors": ranking.mean.predictors(layout, name, model)},
                "loss": 100 * loss.mean if loss else np.nan,
                "loss_error": 100 * loss.error if loss else np.nan,
                "crps": np.nan,
                "impossible": np.nan,
            }
            if not candidate.refusal and (tried := _tried(trial, candidate, ranking.mean.design(trial, model))):
                draws[model.label], row["crps"], row["impossible"] = tried
            rows.append(row)
    return Comparison(pd.DataFrame(rows), ranking.reason, trial.y[trial.is_scored], draws)


def _with_open_model(layout: Layout, name: str) -> Layout:
    stated = {"predictors", "point_masses"} - {*(layout.plan.variable(name).assumed or ())}
    opened = dict.fromkeys({*MODEL_KEYS, "predictors"} - stated)
    return with_support(layout.with_plan(layout.plan.with_variable(name, **opened)))


def _verdict(ranking: Ranking, candidate: Candidate) -> str:
    loss = ranking.losses.get(candidate)
    if candidate is ranking.chosen:
        return "Suggested: the simplest that is not clearly worse."
    if not candidate.is_admissible:
        return f"Ruled out: {candidate.refusal or candidate.objection}."
    if loss is None:
        return "Not compared: there are too few observed values, or it could not be fitted."
    if loss.is_clear:
        return f"Clearly worse on held-out rows, by {loss.mean / loss.error:.1f} standard errors."
    return "About as good, but not simpler."


def _tried(trial: Trial, candidate: Candidate, design: Design) -> tuple[Array, float, float] | None:
    """Draws for the held-out rows, their CRPS, and the share outside the support."""
    rng, support = np.random.default_rng(0), candidate.model.support
    drawn, crps, outside = np.zeros((4, len(trial.y))), np.zeros(len(trial.y)), np.zeros(len(trial.y))
    try:
        for positions, distribution in trial.held_out(candidate.model, design):
            values, log_masses = trial.nodes(distribution, positions)
            masses = np.exp(log_masses - log_masses.max(axis=0))
            masses /= masses.sum(axis=0)
            cumulative, y = masses.cumsum(axis=0), trial.y[positions]
            crps[positions] = 2 * (masses * (values - y) * ((values > y) - cumulative + masses / 2)).sum(axis=0)
            outside[positions] = (masses * ~support.contains(values)).sum(axis=0)
            nodes = np.minimum((cumulative < rng.random((4, 1, len(y)))).sum(axis=1), len(values) - 1)
            if distribution.outcomes is None:  # anywhere in the node's cell, so that the draws are smooth
                scores = SCORES[nodes, 0] + np.ptp(SCORES[:2]) * (rng.random(nodes.shape) - 0.5)
                drawn[:, positions] = distribution.value(scores)
            else:
                drawn[:, positions] = distribution.outcomes[nodes]
    except (FloatingPointError, OverflowError, ValueError):
        return None
    mean_crps, share_outside = np.nan_to_num([crps, outside])[:, trial.is_scored] @ trial.weights
    return drawn[:, trial.is_scored].ravel(), mean_crps, share_outside
