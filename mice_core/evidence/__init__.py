"""Measurements that advice and checks share."""

from mice_core.evidence.bins import equal_edges
from mice_core.evidence.designs import added_value, chance_of_missing, design_of, normal_scores, plain_terms
from mice_core.evidence.piles import Pile, piles

__all__ = [
    "Pile",
    "added_value",
    "chance_of_missing",
    "design_of",
    "equal_edges",
    "normal_scores",
    "piles",
    "plain_terms",
]
