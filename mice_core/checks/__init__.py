"""What a finished run shows about its own models: findings, and the aggregates that back them."""

from mice_core.checks.contrast import Contrast, groupers, imputed_variables
from mice_core.checks.distributions import Distributions, distributions
from mice_core.checks.fit import FIT_KINDS
from mice_core.checks.gather import check
from mice_core.checks.groups import CHANCE
from mice_core.checks.look import worth_a_look
from mice_core.checks.rehearsal import Rehearsal, rehearse
from mice_core.checks.run import Run
from mice_core.checks.trends import Trend, backing, relation

__all__ = [
    "CHANCE",
    "FIT_KINDS",
    "Contrast",
    "Distributions",
    "Rehearsal",
    "Run",
    "Trend",
    "backing",
    "check",
    "distributions",
    "groupers",
    "imputed_variables",
    "rehearse",
    "relation",
    "worth_a_look",
]
