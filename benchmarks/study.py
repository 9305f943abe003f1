"""One validity study. It has a module of its own so that a cluster's workers can import it."""

import time
from typing import Any

import mice_core as mc
from mice_core.simulation import IMPUTATION_SEED_OFFSET, SCENARIOS, record

M = 10

Study = dict[str, Any]  # a record's fields, with its seed and seconds


def run_study(name: str, seed: int, named: bool) -> Study:
    scenario = SCENARIOS[name]
    table = scenario.draw(seed)
    plan = scenario.named_plan() if named else scenario.default_plan()
    start = time.process_time()
    result = mc.impute(table, plan, m=M, iterations=None, seed=seed + IMPUTATION_SEED_OFFSET, workers=1)
    seconds = time.process_time() - start
    return {"seed": seed, "seconds": seconds, **record(scenario, table, map(result.completed, range(M)))._asdict()}
