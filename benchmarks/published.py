"""Published simulation results, rerun through the project's imputation and pooling.

Sources: van Buuren, Flexible Imputation of Missing Data, 2nd ed., tables 3.1 and 3.2; Mingyang Cai's dissertation,
chapter 2. A figure agrees if it lies within its rounding plus two standard errors of a difference between two
simulations of our size.
"""

import argparse
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import mice_core as mc
from benchmarks import common
from mice_core.arrays import Generator
from mice_core.simulation import IMPUTATION_SEED_OFFSET


@dataclass(frozen=True)
class Design:
    complete: Callable[[Generator], pd.DataFrame]
    incomplete: str
    share_missing: float
    formula: str
    compatible: bool
    term: str
    truth: float
    published: tuple[str, str, str]  # bias, coverage and interval width, with the digits as printed


def _van_buuren(rng: Generator) -> pd.DataFrame:
    x = rng.normal(5, 3, 50).round(1)
    return pd.DataFrame({"y": rng.normal(5.49 - 0.29 * x, 0.86).round(1), "x": x})


def _cai(rng: Generator) -> pd.DataFrame:
    x = rng.normal(size=100)
    return pd.DataFrame({"y": rng.normal(x + x**2, 1), "x": x})


DESIGNS = {
    "van_buuren_y": Design(_van_buuren, "y", 0.5, "y ~ x", False, "x", -0.29, ("-0.0001", "0.951", "0.314")),
    "van_buuren_x": Design(_van_buuren, "x", 0.5, "y ~ x", False, "x", -0.29, ("0.0075", "0.955", "0.254")),
    "cai": Design(_cai, "x", 0.3, "y ~ x + I(x**2)", True, "I(x ** 2)", 1.0, ("0.00", "0.95", "0.39")),
}


def run_study(design: Design, seed: int) -> tuple[float, float, float]:
    """One study's error, whether its interval covers the truth, and the interval's width."""
    rng = np.random.default_rng(seed)
    table = design.complete(rng)
    table.loc[rng.random(len(table)) < design.share_missing, design.incomplete] = np.nan
    normal = {"kind": "continuous", "model": "normal", "lower": -math.inf}
    analysis = {"formula": design.formula, "compatible": design.compatible}
    plan = mc.Plan.from_dict({"analysis": analysis, "variables": {"x": normal, "y": normal}})
    result = mc.impute(table, plan, m=5, iterations=None, seed=seed + IMPUTATION_SEED_OFFSET, workers=1)
    estimate, low, high = result.pool().loc[design.term, ["estimate", "ci_low", "ci_high"]]
    return estimate - design.truth, float(low <= design.truth <= high), high - low


def agrees(published: str, ours: float, error: float) -> bool:
    rounding = 0.5 * 10 ** -len(published.partition(".")[2])
    return abs(ours - float(published)) <= rounding + 2 * math.sqrt(2) * error


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_names(parser, DESIGNS)
    parser.add_argument("--studies", type=common.positive, default=1_000)
    common.add_workers(parser)
    args = parser.parse_args(arguments)

    rows = []
    with common.open_executor(args) as executor:
        for name in args.names:
            found = pd.DataFrame(
                executor.map(partial(run_study, DESIGNS[name]), range(args.studies)),
                columns=["bias", "coverage", "interval width"],
            )
            for figure, published in zip(found, DESIGNS[name].published):
                ours, error = found[figure].mean(), found[figure].sem()
                row = {"Design": name, "Figure": figure, "Published": published, "Ours": f"{ours:.4f} ± {error:.4f}"}
                rows.append(row | {"Verdict": common.verdict(agrees(published, ours, error))})
    print(common.markdown(rows))
    print(f"\n{args.studies:,} studies each, m = 5; ± one simulation error.")
    return int(any(row["Verdict"] != "pass" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
