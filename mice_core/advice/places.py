"""Where each auxiliary stands in the joint: before the outcome, after it, or with the covariates only."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from mice_core.advice.heldout import LEAST_GAIN, Gain, folds, some
from mice_core.advice.predictors import Screen, room
from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.evidence import design_of, plain_terms
from mice_core.formula import Term, quoted
from mice_core.joint import Factor, Layout
from mice_core.models import Model
from mice_core.sampler import Workspace

_NO_GAIN = 2**0.5  # below this z statistic, a term lowers the expected held-out score (Akaike)
# The place matters only for an auxiliary that explains this share of what the analysis leaves of the outcome.
_STRONG_SHARE = 0.12
_STRONG_CURVE = 0.04  # in log score per row
MOST_TRIED = 6
_MOST_AFTER = 3  # each one slows the draws of every covariate


def first_places(layout: Layout, screen: Screen, strengths: dict[str, float]) -> dict[str, str]:
    """Before the outcome, which assumes least, as far as the outcome's model can carry them."""
    assert layout.analysis
    with np.errstate(all="ignore"):
        response = layout.analysis.response(layout.values)
    response = response[~np.isnan(response)]
    response = np.maximum(response, 0) if layout.analysis.family == "cox" else response
    left = room(layout, response, layout.analysis.family == "logistic")
    left -= sum(layout.width(name) for name in layout.placed("before_outcome") if name not in strengths)
    analysed = [name for name in (*layout.covariates, *layout.outcomes) if name in layout.incomplete]
    causes = {cause for name in analysed for cause in screen.causes(name)}
    left -= min(len(layout.analysis.labels) - 1, left // 2)
    places = {}
    for name in sorted(strengths, key=lambda name: name not in causes):
        is_needed = name in causes or strengths[name] > _NO_GAIN or name in layout.incomplete
        is_before = (is_needed and layout.width(name) <= left) or name == layout.analysis.plan.weights
        left -= layout.width(name) * is_before
        places[name] = "before_outcome" if is_before else "covariates_only"
    return places


def is_strong(screen: Screen, z: float) -> bool:
    return z > 4 and z * z / screen.layout.size > _STRONG_SHARE


def after_outcome(layout: Layout, space: Workspace, models: dict[str, Model]) -> list[str]:
    """Those of `models` whose joint with a covariate and the outcome is better with them last."""
    steps = [step for step in space.joint.steps if step.own.name in layout.covariates and step.later and not step.tie]
    if not steps:
        return []
    step = max(steps, key=lambda step: len(step.rows))
    covariate, outcome = step.own, step.later[0]
    # Imputed values of the covariate would vote for the place that the pilot gave each auxiliary.
    rows = some(np.intersect1d(space.kept(step.rows), space.kept(outcome.left_out)))
    if len(rows) < 100:
        return []

    def score(model: Model, key: str, terms: list[Term]) -> Array:
        design, y, scores = design_of(terms, space.values, rows), space.values[key][rows], np.zeros(len(rows))
        for positions, fit in folds(model, design, y):
            scores[positions] = fit.distribution(fit.coefficients @ design.x[:, positions]).log_density(y[positions])
        return scores

    def without(factor: Factor, name: str) -> list[Term]:
        return [term for term in factor.terms if name not in term.names]

    gains, is_linear = {}, all(term.is_plain for term in outcome.terms)
    with np.errstate(all="ignore"):
        outcome_before = score(outcome.model, outcome.key, list(outcome.terms))
        for name, model in models.items():
            others = without(covariate, name)
            given = [score(covariate.model, covariate.key, [*others, *terms]) for terms in _forms(layout, name)]
            # A cause that acts through a strong curve is no consequence, though a consequence leaves a slight one.
            best = given[-1] if Gain.of(given[-1], given[0]).mean > _STRONG_CURVE else given[0]
            before = score(model, name, others) + best + outcome_before

            held = {
                term.text: term for term in (*without(outcome, name), *others, *plain_terms(layout, layout.outcomes))
            }
            after = score(covariate.model, covariate.key, others) + score(model, name, list(held.values()))
            gain = Gain.of(after + score(outcome.model, outcome.key, without(outcome, name)), before)
            # Under a linear analysis the two joints can be one and the same. Otherwise the better score decides.
            if gain.is_clear if is_linear else gain.mean > LEAST_GAIN:
                gains[name] = gain.mean
    return sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_AFTER]


def _forms(layout: Layout, name: str) -> list[tuple[Term, ...]]:
    """As a line and, if it has the values for one, as a spline."""
    forms = [plain_terms(layout, [name])]
    with suppress(InputError):
        forms.append(layout.bound([f"cr({quoted(name)}, df=3)"]))
    return forms
