"""Seconds for all else that users wait for, in Python and on the command line, under the defaults."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import mice_core as mc
from benchmarks import common
from benchmarks.studies import STUDIES
from mice_core.checks import rehearse
from mice_core.tables import write_completed

_HELP_GOAL = 0.5


def measure(name: str, folder: Path, workers: int) -> dict[str, float]:
    seconds = {}

    @contextmanager
    def timed(operation: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[operation] = time.perf_counter() - start
        print(name, operation, f"{seconds[operation]:.2f}", file=sys.stderr)

    table, plan = STUDIES[name]()
    table.to_csv(folder / "data.csv", index=False)
    plan.save(folder / "plan.toml")
    with timed("Read the CSV file"):
        table = mc.read_table(folder / "data.csv")
    with timed("Advice"):
        plan = mc.suggest(table, plan)
    with timed("Impute"):
        result = mc.impute(table, plan, workers=workers)
    with timed("Pool"):
        result.pool()
    with timed("Checks"):
        result.check()
    with timed("Rehearsal"):
        rehearse(result, workers=workers)
    with timed("Sensitivity"):
        result.sensitivity(result.layout.outcomes[0], workers=workers)
    with timed("Report"):
        result.report(folder / "report.html")
    with timed("Save the study"):
        result.save(folder / "study.mice")
    with timed("Open the study"):
        mc.Study.load(folder / "study.mice")
    with timed("Export CSV"):
        write_completed(table, result.completed_tables(), folder / "completed.csv")
    with timed("`mice-workbench run`"):
        _command(folder, "run", "data.csv", "--plan", "plan.toml", "--workers", str(workers), "--out", "out", "--quiet")
    with timed("`mice-workbench --help`"):
        _command(folder, "--help")
    return seconds


def _command(folder: Path, *arguments: str) -> None:
    subprocess.run([*common.COMMAND, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_names(parser, STUDIES)
    parser.add_argument("--workers", type=common.positive, default=2)
    args = parser.parse_args(arguments)
    found = {}
    for name in args.names:
        with tempfile.TemporaryDirectory() as folder:
            found[name] = measure(name, Path(folder), args.workers)
    rows = [
        {"Seconds": operation} | {f"`{name}`": f"{seconds[operation]:.2f}" for name, seconds in found.items()}
        for operation in found[args.names[0]]
    ]
    print(f"{common.markdown(rows)}\n\n{args.workers} workers. {common.environment(common.python_versions())}")
    return int(any(seconds["`mice-workbench --help`"] > _HELP_GOAL for seconds in found.values()))


if __name__ == "__main__":
    sys.exit(main())
