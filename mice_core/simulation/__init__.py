"""Simulated studies whose true answer is known, for the lab and the benchmarks."""

from mice_core.simulation.scenario import IMPUTATION_SEED_OFFSET, Scenario
from mice_core.simulation.scenarios import SCENARIOS
from mice_core.simulation.scoring import Record, Summary, record, score, summarise

__all__ = ["IMPUTATION_SEED_OFFSET", "SCENARIOS", "Record", "Scenario", "Summary", "record", "score", "summarise"]
