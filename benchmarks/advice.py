"""How often the advice names the model that made the data: 800 rows, a third missing at random."""

import argparse
import time
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import mice_core as mc
from mice_core.arrays import Array, Generator
from mice_core.examples import nhanes, nhanes_plan

ROWS = 800


def _score(rng: Generator, x: Array) -> Array:
    mean = 50 + 12 * x
    return stats.truncnorm.rvs(-mean / 20, (100 - mean) / 20, mean, 20, random_state=rng)


def _expenditure(rng: Generator, x: Array) -> Array:
    return rng.lognormal(1.5 + 0.3 * x, 0.4)


# The model, how to draw from it, and the support that its user would declare.
TRUTHS: dict[str, tuple[Callable[[Generator, Array], Array], dict[str, float]]] = {
    "normal": (lambda rng, x: rng.normal(12 + 1.5 * x, 3), {"lower": -np.inf}),
    "lognormal": (_expenditure, {"lower": 0}),
    "truncated": (_score, {"lower": 0, "upper": 100}),
    "two_part": (lambda rng, x: _expenditure(rng, x) * (rng.random(len(x)) < expit(0.9 * x - 0.4)), {"lower": 0}),
}


def advised_model(truth: str, seed: int) -> str | None:
    rng, (draw, support) = np.random.default_rng(seed), TRUTHS[truth]
    x = rng.normal(size=ROWS)
    y = np.where(rng.random(ROWS) < expit(x - 0.85), np.nan, draw(rng, x))
    return mc.suggest(pd.DataFrame({"y": y, "x": x}), {"variables": {"y": support}}).variable("y").model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    studies = parser.parse_args().studies
    print("| Truth | Named (goal 90%) | Otherwise |\n|---|---|---|")
    for truth in TRUTHS:
        named = Counter(advised_model(truth, seed) for seed in range(studies))
        print(f"| {truth} | {named.pop(truth, 0) / studies:.1%} | {dict(named)} |", flush=True)
    table, started = nhanes(), time.perf_counter()
    mc.suggest(table, nhanes_plan())
    print(f"\nAdvice for the whole example: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
