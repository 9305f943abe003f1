"""What the benchmarks share: folders, workers, other programs and tables."""

import argparse
import json
import os
import platform
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
RUNS = HERE / ".runs"
RESULTS = HERE / "results"
# The `mice-workbench` command, which a checkout need not have installed.
COMMAND = [sys.executable, "-c", "from mice_core.cli import main; raise SystemExit(main())"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_names(parser: argparse.ArgumentParser, known: Collection[str]) -> None:
    def name(text: str) -> str:
        if text not in known:
            raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(known)}")
        return text

    parser.add_argument("names", nargs="*", type=name, default=list(known), help=f"any of: {', '.join(known)}")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=positive, default=os.cpu_count())
    parser.add_argument(
        "--executor", choices=["processes", "dask"], default="processes", help="the kind of local worker"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster whose workers have this checkout")


@contextmanager
def open_executor(args: argparse.Namespace) -> Iterator[Executor]:
    if args.executor == "dask" or args.scheduler:
        from distributed import Client

        local = {"n_workers": args.workers, "threads_per_worker": 1, "dashboard_address": None}
        with Client(args.scheduler) if args.scheduler else Client(**local) as client:
            yield client.get_executor(pure=False)
    else:
        pool = ProcessPoolExecutor(args.workers)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)  # an interrupt need not wait for the queue


def rscript(*arguments: object) -> str:
    return subprocess.run(["Rscript", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def r_versions() -> dict[str, str]:
    found = rscript("-e", 'cat(format(c(getRversion(), packageVersion("mice"), packageVersion("smcfcs"))))')
    return dict(zip(["R", "mice", "smcfcs"], found.split()))


def python_versions(*others: str) -> dict[str, str]:
    packages = {name: version(name) for name in ("numpy", "scipy", "pandas", *others)}
    return {"Python": platform.python_version(), **packages}


def environment(versions: Mapping[str, str]) -> str:
    software = ", ".join(f"{name} {number}" for name, number in versions.items())
    return f"{software}; {platform.system()} {platform.machine()}, {os.cpu_count()} cores."


def verdict(passed: bool) -> str:
    return "pass" if passed else "FAIL"


def markdown(rows: Sequence[Mapping[str, object]]) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, ["---"] * len(header), *([str(row.get(key, "")) for key in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def load_result(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def store_result(name: str, content: Mapping[str, Any]) -> None:
    short = json.loads(json.dumps(content), parse_float=lambda text: float(f"{float(text):.4g}"))
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(short, indent=1) + "\n")
