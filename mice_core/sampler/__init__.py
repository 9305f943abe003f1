"""Chains over a compiled joint. Nothing here knows any model's mathematics."""

from mice_core.sampler.chain import Chain, advance, traced
from mice_core.sampler.conditional import Conditional
from mice_core.sampler.run import MOST_SWEEPS, Progress, run_chains
from mice_core.sampler.settling import Settling, settling
from mice_core.sampler.workspace import Workspace

__all__ = [
    "MOST_SWEEPS",
    "Chain",
    "Conditional",
    "Progress",
    "Settling",
    "Workspace",
    "advance",
    "run_chains",
    "settling",
    "traced",
]
