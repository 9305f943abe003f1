"""Memory and time on a million rows by 20 columns, and what a second worker gains. Needs Unix and an idle machine.

The memory check runs the command line from a Parquet file to `completed.csv`, which takes about 8 GB of temporary disk.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

import mice_core as mc
from benchmarks import common, workloads
from benchmarks.speed import CASES, plan_for
from mice_core import examples

M = 20
ANALYSIS = "c10 ~ c0 + c11 + c12"
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def _row(check: str, measured: str, goal: str, passed: bool) -> dict[str, str]:
    return {"Check": check, "Measured": measured, "Goal": goal, "Verdict": common.verdict(passed)}


def _write_inputs(folder: Path, rows: int) -> None:
    table = workloads.make("continuous", rows)
    table.to_parquet(folder / "data.parquet")
    plan = plan_for(CASES["continuous"], table).updated({"analysis": {"formula": ANALYSIS, "compatible": False}})
    plan.save(folder / "plan.toml")


def memory(rows: int, iterations: int) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child starts from its parent's peak, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write_inputs, folder, rows).result()
        options = f"--plan plan.toml -m {M} --iterations {iterations} --workers 1 --seed 1 --out out"
        start = time.perf_counter()
        with subprocess.Popen([*common.COMMAND, "run", "data.parquet", *options.split()], cwd=folder, stdout=2) as run:
            _, status, usage = os.wait4(run.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"The run ended with status {os.waitstatus_to_exitcode(status)}.")
        written = (folder / "out" / "completed.csv").stat().st_size / 1e9
    peak = usage.ru_maxrss * _MAXRSS_BYTES / 1e9
    measured = f"{peak:.2f} GB at the peak; {seconds:.0f} s; {written:.1f} GB written"
    return [_row(f"Read, run, pool and export {rows:,} rows", measured, "under 2 GB", peak < 2)]


def _seconds(rows: int, iterations: int, workers: int) -> float:
    """Impute and pool, with the start of any workers included."""
    table = workloads.make("continuous", rows)
    plan = plan_for(CASES["continuous"], table)
    mc.impute(table.head(500), plan, m=2, iterations=1, seed=1, workers=1).pool(ANALYSIS)  # triggers the lazy imports
    start = time.perf_counter()
    mc.impute(table, plan, m=M, iterations=iterations, seed=1, workers=workers).pool(ANALYSIS)
    return time.perf_counter() - start


def growth(rows: int, iterations: int) -> list[dict[str, str]]:
    small, large = (_seconds(count, iterations, 1) for count in (rows // 10, rows))
    measured = f"{large:.1f} s / {small:.1f} s = {large / small:.1f}×"
    return [_row(f"{rows:,} rows against {rows // 10:,}", measured, "at most 12×", large <= 12 * small)]


def second_worker(rows: int, iterations: int) -> list[dict[str, str]]:
    def example(workers: int) -> float:
        start = time.perf_counter()
        mc.impute(table, plan, m=M, iterations=3 * iterations, workers=workers)
        return time.perf_counter() - start

    found, table = [], examples.nhanes()
    plan = mc.suggest(table, examples.nhanes_plan())
    # The short run is allowed a tenth for the timer's noise.
    runs: list[tuple[str, Callable[[int], float], float]] = [
        (f"1,000 rows, {iterations} iterations", partial(_seconds, 1_000, iterations), 0.9),
        (f"{rows // 10:,} rows, {5 * iterations} iterations", partial(_seconds, rows // 10, 5 * iterations), 1.7),
        (f"the example, {3 * iterations} iterations", example, 1.7),
    ]
    for run, seconds, goal in runs:
        get_reusable_executor(1).shutdown()  # so that each pays for starting its workers
        one, two, check = seconds(1), seconds(2), f"One worker against two, {run}"
        found.append(
            _row(check, f"{one:.2f} s / {two:.2f} s = {one / two:.2f}×", f"at least {goal}×", one >= goal * two)
        )
    return found


CHECKS = {"memory": memory, "growth": growth, "workers": second_worker}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_names(parser, CHECKS)
    parser.add_argument("--rows", type=common.positive, default=1_000_000)
    parser.add_argument("--iterations", type=common.positive, default=10)
    args = parser.parse_args(arguments)

    rows = [row for name, check in CHECKS.items() if name in args.names for row in check(args.rows, args.iterations)]
    print(common.markdown(rows))
    print(f"\nNormal models, m = {M}, {args.iterations} iterations. {common.environment(common.python_versions())}")
    return int(any(row["Verdict"] != "pass" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
