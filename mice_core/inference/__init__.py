"""Analyses of completed data, pooled by Rubin's rules."""

from mice_core.inference.descriptive import pooled_means
from mice_core.inference.fitting import Estimate, fit_analysis
from mice_core.inference.pooling import RATIO_NAMES, d1_test, imputations_needed, pool, single
from mice_core.inference.represented import unrepresented

__all__ = [
    "RATIO_NAMES",
    "Estimate",
    "d1_test",
    "fit_analysis",
    "imputations_needed",
    "pool",
    "pooled_means",
    "single",
    "unrepresented",
]
