"""Time the project beside its peers: one worker and one BLAS thread each, the same m and iterations.

Set-up is timed; imports and reading the file are not. Run it on an otherwise idle machine.
"""

import argparse
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import mice_core as mc
from benchmarks import common, workloads

NHANES = Path(mc.__file__).parent / "examples" / "nhanes_adults.csv"
Imputer = Callable[[pd.DataFrame, int, int], object]  # takes a table, m and iterations

_CATEGORICAL: dict[str, dict[str, Any]] = {
    "b": {"kind": "binary", "model": "logistic"},
    "o": {"kind": "ordinal", "model": "ordinal", "levels": list("ABCDE")},
    "n": {"kind": "nominal", "model": "multinomial"},
}


@dataclass(frozen=True)
class Case:
    workload: str
    goals: dict[str, int]  # how many times faster than each peer
    r_method: str = "norm"
    model: str | None = "normal"  # of the continuous columns; None leaves the whole plan to the advice
    family: str | None = None
    m: int = 2


CASES = {
    "continuous": Case("continuous", {"mice": 30, "scikit-learn": 10}),
    "matching": Case("continuous", {"mice": 20}, "default", "pmm"),
    "wide": Case("wide", {"scikit-learn": 25}),
    "mixed": Case("mixed", {"mice": 25}, "default", "pmm"),
    "compatible_linear": Case("compatible_linear", {"smcfcs": 40}, "lm", family="linear"),
    "compatible_logistic": Case("compatible_logistic", {"smcfcs": 20}, "logistic", family="logistic"),
    "compatible_cox": Case("compatible_cox", {"smcfcs": 20}, "coxph", family="cox"),
    "nhanes": Case("nhanes", {"mice": 10}, "default", None, m=20),
}


def plan_for(case: Case, table: pd.DataFrame) -> mc.Plan:
    if case.model is None:
        return mc.Plan()
    by_letter = _CATEGORICAL | {"c": {"model": case.model}}
    variables = {name: by_letter[name[0]] for name in table.columns[table.isna().any()]}
    if case.family == "linear":
        variables["y"] = {"model": "normal"}
    outcome = "Surv(time, event)" if case.family == "cox" else "y"
    analysis = {"formula": f"{outcome} ~ {workloads.TERMS}", "family": case.family} if case.family else None
    return mc.Plan.from_dict({"analysis": analysis, "variables": variables})


def _ours(case: Case, table: pd.DataFrame, m: int, iterations: int) -> object:
    return mc.impute(table, plan_for(case, table), m=m, iterations=iterations, seed=1, workers=1)


def _scikit_learn(table: pd.DataFrame, m: int, iterations: int) -> object:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    # Without skip_complete it would also fit a model to each column that has no gap.
    imputer = partial(IterativeImputer, sample_posterior=True, skip_complete=True, max_iter=iterations)
    return [imputer(random_state=chain).fit_transform(table) for chain in range(m)]


def _seconds(impute: Imputer, table: pd.DataFrame, m: int, iterations: int) -> float:
    with warnings.catch_warnings(action="ignore"):
        impute(table.head(500), 2, 1)  # triggers the lazy imports

    def once() -> float:
        start = time.perf_counter()
        impute(table, m, iterations)
        return time.perf_counter() - start

    return _median(once)


def _median(timer: Callable[[], float]) -> float:
    """Of five runs, or of as many as start within ten seconds."""
    times = [timer()]
    while len(times) < 5 and sum(times) < 10:
        times.append(timer())
    return statistics.median(times)


def peer_seconds(peer: str, case: Case, table: pd.DataFrame, m: int, iterations: int) -> float:
    if peer == "scikit-learn":
        return _seconds(_scikit_learn, table, m, iterations)
    with tempfile.TemporaryDirectory() as folder:
        table.drop(columns="id", errors="ignore").to_csv(data := Path(folder) / "data.csv", index=False)
        arguments = common.HERE / "time_peer.R", data, case.r_method, m, iterations
        return _median(lambda: float(common.rscript(*arguments).split()[-1]))


def measure(name: str, args: argparse.Namespace) -> list[dict[str, object]]:
    case = CASES[name]
    table = mc.read_table(NHANES) if case.workload == "nhanes" else workloads.make(case.workload, args.rows, args.seed)
    m = args.m or case.m
    ours = _seconds(partial(_ours, case), table, m, args.iterations)
    row: dict[str, object] = {"Workload": f"`{name}`", "Rows": f"{len(table):,}", "m": m, "Ours, s": f"{ours:.3g}"}
    row["Ours, ms a sweep"] = f"{1000 * ours / (m * args.iterations):.1f}"
    if args.ours_only:
        return [row]
    rows = []
    for peer, goal in case.goals.items():
        theirs = peer_seconds(peer, case, table, m, args.iterations)
        ratio = {"Ratio": f"{theirs / ours:.1f}×", "Goal": f"{goal}×", "Verdict": common.verdict(theirs / ours >= goal)}
        rows.append(row | {"Peer": peer, "Peer, s": f"{theirs:.3g}"} | ratio)
    return rows


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_names(parser, CASES)
    parser.add_argument("--rows", type=common.positive, help="default: each workload's own; NHANES is left out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-m", type=common.positive, help="default: 2, and 20 for NHANES")
    parser.add_argument("--iterations", type=common.positive, default=10)
    parser.add_argument("--ours-only", action="store_true")
    args = parser.parse_args(arguments)

    rows = []
    for name in args.names:
        if args.rows and name == "nhanes":
            continue
        rows += (measured := measure(name, args))
        for row in measured:
            print(*row.values(), file=sys.stderr)  # the peers take minutes
    versions = (
        common.python_versions() if args.ours_only else common.python_versions("scikit-learn") | common.r_versions()
    )
    print(common.markdown(rows))
    print(f"\n{args.iterations} iterations, seed {args.seed}. {common.environment(versions)}")
    return int(any(row.get("Verdict") == "FAIL" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
