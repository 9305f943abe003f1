"""Conditional models: arrays in, a distribution for each row out. `MODELS` lists them all."""

from mice_core.models.base import Fit, Model, Support
from mice_core.models.boxcox import BoxCox
from mice_core.models.categorical import Logistic, Multinomial
from mice_core.models.counts import NegativeBinomial, Poisson
from mice_core.models.cox import Cox
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, Restricted
from mice_core.models.flexible import Flexible
from mice_core.models.flexible_errors import FlexibleErrors
from mice_core.models.gamma import Gamma
from mice_core.models.gaussian import LogNormal, Normal, Proportion, Truncated
from mice_core.models.matching import Matching
from mice_core.models.ordinal import Ordinal
from mice_core.models.student import Student
from mice_core.models.two_part import TwoPart

# The first of each kind is its default.
MODELS: dict[str, type[Model]] = {
    "normal": Normal,
    "truncated": Truncated,
    "lognormal": LogNormal,
    "proportion": Proportion,
    "gamma": Gamma,
    "boxcox": BoxCox,
    "student": Student,
    "flexible": Flexible,
    "flexible_errors": FlexibleErrors,
    "two_part": TwoPart,
    "logistic": Logistic,
    "ordinal": Ordinal,
    "multinomial": Multinomial,
    "negative_binomial": NegativeBinomial,
    "poisson": Poisson,
    "pmm": Matching,
}

# The model that each family of analysis assumes for its outcome.
FAMILIES: dict[str, type[Model]] = {"linear": Normal, "logistic": Logistic, "poisson": Poisson, "cox": Cox}

__all__ = ["FAMILIES", "MODELS", "Design", "Distribution", "Fit", "Model", "Restricted", "Support", "TwoPart"]
