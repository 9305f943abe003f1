"""Do the checks name planted faults, and leave right models alone?

    python -m benchmarks.detection [NAMES] [--studies N]

Each case is a table with a third of `v` missing at random, and a plan that names the model. A planted fault counts as
caught if `v` gets a caution or problem of the planted kind; as alone if no finding on fit of another kind comes with
it; and as mended if its remedy, applied and run, leaves none on fit.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import mice_core as mc
from benchmarks import common
from mice_core.checks import FIT_KINDS
from mice_core.simulation import IMPUTATION_SEED_OFFSET

CAUGHT, FALSE_ALARMS = 0.9, 0.1
_M, _ITERATIONS = 5, 10


class Draw:
    """Standard normal `a`, `b` and `e` and a binary `g`, from which a case makes `v`."""

    def __init__(self, rng: np.random.Generator, n: int) -> None:
        self.rng, self.n = rng, n
        self.a, self.e, other = rng.standard_normal((3, n))
        self.b, self.g = 0.3 * self.a + 0.95 * other, rng.integers(2, size=n)

    def chance(self, logit: np.ndarray) -> np.ndarray:
        return (self.rng.random(self.n) < expit(logit)).astype(float)

    def noise(self) -> np.ndarray:
        return self.rng.standard_normal(self.n)

    def between(self, mean: np.ndarray, sd: float, lower: float, upper: float) -> np.ndarray:
        values = mean + sd * self.noise()
        while (outside := (values < lower) | (values > upper)).any():
            values[outside] = (mean + sd * self.noise())[outside]
        return values


@dataclass(frozen=True)
class Case:
    kind: str | None  # None for a right model
    v: Callable[[Draw], np.ndarray]
    keys: dict[str, Any] = field(default_factory=lambda: {"model": "normal"})
    y: Callable[[Draw, np.ndarray], np.ndarray] | None = None  # an outcome, on which the gaps then depend
    analysis: dict[str, Any] = field(default_factory=dict)
    others: dict[str, dict[str, Any]] = field(default_factory=dict)
    gaps_in_b: float = 0.0  # completely at random
    rows: int = 800
    strength: float = 0.7  # of the missingness, in log odds for each standard deviation of its cause

    def study(self, seed: int) -> tuple[pd.DataFrame, mc.Plan]:
        d = Draw(np.random.default_rng(seed), self.rows)
        table = pd.DataFrame({"a": d.a, "b": d.b, "g": np.array(["p", "q"])[d.g], "v": self.v(d).astype(float)})
        plan: dict[str, Any] = {"variables": {"v": self.keys, **self.others}}
        cause = d.a
        if self.y:
            table["y"] = cause = self.y(d, table["v"].to_numpy())
            plan["analysis"] = {"formula": "y ~ v + a"} | self.analysis
        logit = self.strength * (cause - cause.mean()) / cause.std() - 0.75 * max(1, self.strength / 1.5)
        table["v"] = table["v"].mask(d.chance(logit) == 1)
        table["b"] = table["b"].mask(d.rng.random(self.rows) < self.gaps_in_b)
        return table, mc.Plan.from_dict(plan)


def linear(d: Draw) -> np.ndarray:
    return d.a + 0.5 * d.b + d.e


def positive(d: Draw) -> np.ndarray:
    return np.exp(0.4 * d.a + 0.2 * d.g + 0.6 * d.e)


def with_zeros(d: Draw) -> np.ndarray:
    return d.chance(0.5 + 0.5 * d.a) * positive(d)


def outcome(d: Draw, v: np.ndarray) -> np.ndarray:
    return v / v.std() + 0.5 * d.a + d.noise()


def squared(d: Draw, v: np.ndarray) -> np.ndarray:
    return v + 0.5 * v**2 + d.noise()


def product(d: Draw, v: np.ndarray) -> np.ndarray:
    return v + d.a + v * d.a + d.noise()


def plain(d: Draw) -> np.ndarray:
    return 0.3 * d.b + d.e


def counts(d: Draw) -> np.ndarray:
    return d.rng.poisson(np.exp(1.2 + 0.3 * d.a))


ORDINARY = {"compatible": False}
SQUARE, PRODUCT = {"formula": "y ~ v + I(v**2)"}, {"formula": "y ~ v * a"}
LOGNORMAL, PMM = {"model": "lognormal", "lower": 0}, {"model": "pmm"}
SCORE = {"model": "truncated", "lower": 0, "upper": 100}
ORDINAL = {"model": "ordinal", "kind": "ordinal"}
# A bend of v in a is one of b, given v, too. So b's model holds the square, and only v's is at fault.
B_INCOMPLETE: dict[str, Any] = {
    "gaps_in_b": 0.2,
    "others": {"b": {"model": "normal", "predictors": ["v", "a", "I(a**2)"]}},
}
POISSON, WITHOUT_B = {"model": "poisson", "kind": "count"}, {"predictors": ["a", "g"]}

PLANTED = {
    "square": Case("curvature", lambda d: linear(d) + 0.4 * d.a**2),
    "wave": Case("curvature", lambda d: np.sin(2 * d.b) + d.a + d.e),
    "log_square": Case("curvature", lambda d: positive(d) * np.exp(-0.25 * d.b**2), LOGNORMAL),
    "logit_square": Case("curvature", lambda d: d.chance(d.b**2 - 1 + 0.5 * d.a), {"model": "logistic"}),
    "covariate_square": Case(
        "curvature", lambda d: linear(d) + 0.5 * d.b**2, y=outcome, others={"b": {"role": "before_outcome"}}
    ),
    "incomplete_square": Case("curvature", lambda d: linear(d) + 0.4 * d.a**2, **B_INCOMPLETE),
    "fan": Case("spread", lambda d: d.a + np.exp(0.4 * d.a) * d.e),
    "uneven_groups": Case("spread", lambda d: d.a + (1 + d.g) * d.e),
    "log_fan": Case("spread", lambda d: np.exp(0.4 * d.a + 0.5 * np.exp(0.4 * d.b) * d.e), LOGNORMAL),
    "covariate_fan": Case("spread", lambda d: d.a + np.exp(0.5 * d.b) * d.e, y=outcome),
    "skewed": Case("shape", positive),
    "skewed_errors": Case("shape", lambda d: d.a + d.rng.exponential(size=d.n)),
    "heavy_tails": Case("shape", lambda d: d.a + d.rng.standard_t(2.5, d.n)),
    "needless_log": Case("shape", lambda d: d.between(4 + 0.3 * d.a, 2, 0, np.inf), LOGNORMAL),
    "overdispersed": Case(
        "shape", lambda d: d.rng.poisson(np.exp(1.2 + 0.3 * d.a) * d.rng.gamma(2, 0.5, d.n)), POISSON
    ),
    "skewed_covariate": Case("shape", positive, y=outcome),
    "bimodal": Case("shape", lambda d: d.a + 3 * d.chance(0 * d.a) + 0.7 * d.e),
    "without_number": Case("omitted_predictor", linear, {"model": "normal"} | WITHOUT_B),
    "without_group": Case(
        "omitted_predictor", lambda d: linear(d) + 3 * d.g, {"model": "normal", "predictors": ["a", "b"]}
    ),
    "matching_without": Case("omitted_predictor", linear, PMM | WITHOUT_B),
    "logistic_without": Case(
        "omitted_predictor", lambda d: d.chance(d.a + 1.2 * d.b), {"model": "logistic"} | WITHOUT_B
    ),
    "ignored_auxiliary": Case("omitted_predictor", linear, y=outcome, others={"b": {"role": "ignore"}}),
    "without_outcome": Case(
        "omitted_predictor", plain, {"model": "normal", "predictors": ["a", "b"]}, outcome, ORDINARY
    ),
    "zeros": Case("point_mass", with_zeros),
    "ceiling": Case(
        "point_mass",
        lambda d: np.where(d.chance(d.a - 2), 100, d.between(60 + 8 * d.a, 15, 0, 100)),
        SCORE,
    ),
    "excess_zeros": Case("point_mass", lambda d: d.chance(np.full(d.n, 1.0)) * counts(d), POISSON),
    "covariate_zeros": Case("point_mass", with_zeros, y=outcome),
    "flat_square": Case("flattened_term", plain, y=squared, analysis=SQUARE | ORDINARY),
    "flat_product": Case("flattened_term", plain, y=product, analysis=PRODUCT | ORDINARY),
    "matched_square": Case("flattened_term", plain, PMM, lambda d, v: v**2 + d.noise(), SQUARE | ORDINARY),
    "flat_logistic": Case(
        "flattened_term", plain, y=lambda d, v: d.chance(v**2 - 1), analysis=SQUARE | ORDINARY | {"family": "logistic"}
    ),
    "flat_by_group": Case(
        "flattened_term", plain, y=lambda d, v: 1.5 * v * d.g + d.noise(), analysis={"formula": "y ~ v * g"} | ORDINARY
    ),
}
_RIGHT = {
    "normal": Case(None, linear),
    "lognormal": Case(None, positive, LOGNORMAL),
    "truncated": Case(None, lambda d: d.between(70 + 10 * d.a, 20, 0, 100), SCORE),
    "two_part": Case(None, with_zeros, {"model": "two_part", "lower": 0}),
    "logistic": Case(None, lambda d: d.chance(d.a + d.b), {"model": "logistic"}),
    "poisson": Case(None, counts, POISSON),
    "matching": Case(None, linear, PMM),
    "ordinal": Case(None, lambda d: np.digitize(d.a + d.rng.logistic(size=d.n), [-1, 0.5, 2]), ORDINAL),
    "two_incomplete": Case(None, linear, **B_INCOMPLETE),
    "ordinary": Case(None, linear, y=outcome, analysis=ORDINARY),
    "compatible_square": Case(None, plain, y=squared, analysis=SQUARE),
    "compatible_product": Case(None, plain, y=product, analysis=PRODUCT),
    "compatible_skewed": Case(None, positive, LOGNORMAL, outcome),
    "compatible_logistic": Case(None, linear, y=lambda d, v: d.chance(v - d.a), analysis={"family": "logistic"}),
}
RIGHT = {
    f"{name}{suffix}": replace(case, **changes)
    for suffix, changes in (("", {}), ("/strong", {"strength": 2.5}), ("/large", {"rows": 20_000, "strength": 2.5}))
    for name, case in _RIGHT.items()
}
CASES = PLANTED | RIGHT


def alarms(table: pd.DataFrame, plan: mc.Plan, seed: int) -> list[mc.Finding]:
    result = mc.impute(table, plan, _M, _ITERATIONS, seed + IMPUTATION_SEED_OFFSET, workers=1)
    return [finding for finding in result.check() if finding.kind in FIT_KINDS and finding.severity != "note"]


def trial(name: str, seed: int) -> dict[str, bool]:
    case = CASES[name]
    table, plan = case.study(seed)
    with threadpool_limits(1):
        found = alarms(table, plan, seed)
        if case.kind is None:
            return {"alarm": bool(found)}
        named = [finding for finding in found if (finding.variable, finding.kind) == ("v", case.kind)]
        is_mended = bool(named) and not alarms(table, named[0].remedy.apply(plan), seed)
    return {"caught": bool(named), "alone": found == named != [], "mended": is_mended}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    common.add_names(parser, CASES)
    common.add_workers(parser)
    parser.add_argument("--studies", type=common.positive, default=50, help="a quarter as many at 20,000 rows")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    rows = []
    with common.open_executor(args) as executor:
        for name in args.names:
            kind, count = CASES[name].kind, -(-args.studies // (4 if CASES[name].rows > 10_000 else 1))
            seeds = range(args.first_seed, args.first_seed + count)
            shares = pd.DataFrame(executor.map(trial, [name] * count, seeds)).mean()
            passed = shares["caught"] >= CAUGHT if kind else shares["alarm"] <= FALSE_ALARMS
            figures = {key: f"{share:.0%}" for key, share in shares.items()}
            rows.append(
                {"case": name, "fault": kind or "none", "studies": count, **figures, "": common.verdict(passed)}
            )
            print(*rows[-1].values(), flush=True)
    print(f"\n{common.markdown(rows)}\n\n{common.environment(common.python_versions())}")
    return int(any(row[""] != common.verdict(True) for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
