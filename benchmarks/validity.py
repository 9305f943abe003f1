"""Bias, coverage and impossible values on simulated studies whose true answer is known.

Study i has seed i. Finished studies are kept, so a run resumes or extends an earlier one until the statistics change.
"""

import argparse
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

import mice_core as mc
from benchmarks import common
from benchmarks.study import M, Study, run_study
from mice_core.simulation import SCENARIOS, Record, Summary, summarise

TARGETS = "bias within 3% plus two Monte Carlo errors, coverage of at least 92%, no impossible value"
MEAN_COVERAGE = 94

# Parts of the package that have no say in an imputation.
_NOT_STATISTICS = {"charts", "cli", "launcher", "lessons", "report", "study", "tables", "ui"}


def fingerprint(package: Path) -> str:
    """Changes whenever the statistics, the scenarios or the numerical libraries do."""
    digest = hashlib.sha256(f"{M} {common.python_versions()}".encode())
    for path in sorted(package.rglob("*.py")):
        if Path(path.relative_to(package).parts[0]).stem not in _NOT_STATISTICS:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class Log:
    """One scenario's finished studies, a line each, marked with the code that made them."""

    def __init__(self, path: Path, code: str, reuse: bool) -> None:
        self.path, self.code = path, code
        lines = path.read_text().splitlines() if path.exists() else []
        studies = [json.loads(line) for line in lines if line.endswith("}")]  # a killed run may leave half a line
        stale = {study["seed"]: study for study in studies if reuse}
        self.by_seed = stale | {study["seed"]: study for study in studies if study["code"] == code}

    def add(self, study: Study) -> None:
        self.by_seed[study["seed"]] = study = study | {"code": self.code}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(study))


def run_missing(logs: dict[str, Log], studies: int, run: Callable[[str, int], Study], executor: Executor) -> None:
    """Take the scenarios in turn, so that a run cut short says something about each."""
    futures = {
        executor.submit(run, name, seed): (name, seed)
        for seed in range(studies)
        for name, log in logs.items()
        if seed not in log.by_seed
    }
    failures: Counter[str] = Counter()
    for future in tqdm(as_completed(futures), total=len(futures), unit="study", disable=None):
        name, seed = futures[future]
        if (error := future.exception()) is None:
            logs[name].add(future.result())
            continue
        failures[name] += 1
        if failures[name] <= 3:
            tqdm.write(f"{name}, seed {seed}: {error!r}", file=sys.stderr)


def meets_targets(summary: Summary) -> bool:
    return (
        abs(summary.bias_percent) <= 3 + 2 * summary.bias_mc_error
        and summary.coverage_percent >= 92
        and summary.impossible_per_table == 0
    )


def figures(name: str, log: Log, studies: int) -> dict[str, Any]:
    """A study that raised an error fails its scenario."""
    done = [log.by_seed[seed] for seed in range(studies) if seed in log.by_seed]
    failed = studies - len(done)
    if not done:
        return {"studies": 0, "failed": failed, "passed": False}
    summary = summarise(SCENARIOS[name].truth, [Record(*(study[key] for key in Record._fields)) for study in done])
    return summary._asdict() | {
        "failed": failed,
        "seconds_per_study": fmean(study["seconds"] for study in done),
        "passed": not failed and meets_targets(summary),
        "code": " ".join(sorted({study["code"] for study in done})),
    }


def _row(name: str, found: dict[str, Any]) -> dict[str, str]:
    row = {"Scenario": f"`{name}`", "Studies": str(found["studies"])}
    if found["studies"]:
        row |= {
            "Bias %": f"{found['bias_percent']:+.1f} ± {found['bias_mc_error']:.1f}",
            "Coverage %": f"{found['coverage_percent']:.1f}",
            "Width": f"{found['interval_width']:.3g}",
            "Impossible": f"{found['impossible_per_table']:.3g}",
            "CPU s a study": f"{found['seconds_per_study']:.2f}",
        }
    return row | {"Verdict": f"FAIL: {found['failed']} errors" if found["failed"] else common.verdict(found["passed"])}


def _store(result: str, found: dict[str, dict[str, Any]]) -> None:
    stored = common.load_result(result).get("scenarios", {})
    for name, new in found.items():
        old = stored.get(name, {})
        if old.get("code") != new.get("code") or old.get("studies", 0) <= new["studies"]:
            stored[name] = new
    method = f"m = {M}, iterations until settled, 1,000 rows, seeds from 0. Targets: {TARGETS}."
    scenarios = {name: stored[name] for name in SCENARIOS if name in stored}
    common.store_result(result, {"method": method, "versions": common.python_versions(), "scenarios": scenarios})


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_names(parser, SCENARIOS)
    parser.add_argument("--studies", type=common.positive, default=200)
    parser.add_argument("--quick", dest="studies", action="store_const", const=50, help="50 studies")
    parser.add_argument("--named", action="store_true", help="name the right models instead of taking the advice")
    parser.add_argument("--reuse", action="store_true", help="also count studies made by earlier code")
    common.add_workers(parser)
    args = parser.parse_args(arguments)

    result = "validity_named" if args.named else "validity_default"
    code = fingerprint(Path(mc.__file__).parent)
    logs = {name: Log(common.RUNS / result / f"{name}.jsonl", code, args.reuse) for name in args.names}
    with common.open_executor(args) as executor:
        run_missing(logs, args.studies, partial(run_study, named=args.named), executor)

    found = {name: figures(name, log, args.studies) for name, log in logs.items()}
    _store(result, found)
    print(common.markdown([_row(name, each) for name, each in found.items()]))
    passes = sum(each["passed"] for each in found.values())
    coverage = fmean(each.get("coverage_percent", 0) for each in found.values())
    print(f"\n{passes} of {len(found)} meet the targets: {TARGETS}.")
    print(f"Mean coverage {coverage:.1f}%, target {MEAN_COVERAGE}%: {common.verdict(coverage >= MEAN_COVERAGE)}.")
    if stale := [name for name, each in found.items() if each.get("code", code) != code]:
        print(f"Includes studies made by earlier code: {', '.join(stale)}.")
    return 0 if passes == len(found) and coverage >= MEAN_COVERAGE else 1


if __name__ == "__main__":
    sys.exit(main())
