"""R's mice and smcfcs on the validity scenarios, scored as the project is. Resumes where it stopped."""

import argparse
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import common
from benchmarks.study import M
from mice_core.arrays import Array
from mice_core.simulation import SCENARIOS, record, summarise
from mice_core.simulation.estimators import Columns
from mice_core.simulation.scenarios import regressions, shapes

FOLDER = common.RUNS / "peers"
NAMES = [*regressions.SCENARIOS, *shapes.SCENARIOS]
METHODS = {
    "mice_default": "mice's defaults: matching, logistic regression for a binary column, 5 iterations.",
    "mice_norm": "The same, with `norm` in place of matching.",
    "smcfcs": (
        "smcfcs's defaults (10 iterations), `norm` or `logreg` for a covariate, and the analysis plus the auxiliaries "
        "as its outcome model. On many_auxiliaries the ten incomplete auxiliaries are left out, which is valid there "
        "and far quicker, but widens its intervals."
    ),
}
_TITLES = {"mice_default": "mice", "mice_norm": "mice `norm`", "smcfcs": "smcfcs"}
_SMCFCS_TYPES = {"linear": "lm", "logistic": "logistic", "cox": "coxph"}
_AUXILIARIES = {"nhanes_regression": " + systolic_bp"} | dict.fromkeys(
    ["auxiliary_linear", "quadratic", "follows_outcome", "logistic_binary", "skewed_covariate"], " + z"
)


def _names(peer: str) -> list[str]:
    return [name for name in NAMES if peer != "smcfcs" or SCENARIOS[name].analysis]


def _cells_file(peer: str, name: str, seed: int) -> Path:
    return FOLDER / peer / f"{name}-{seed}.bin"


def _job(peer: str, name: str, seed: int) -> dict[str, object]:
    scenario, data = SCENARIOS[name], FOLDER / "data" / f"{name}-{seed}.csv"
    if not data.exists():
        scenario.draw(seed).to_csv(data, index=False)
    formula = (scenario.analysis or "").replace("**", "^") + _AUXILIARIES.get(name, "")
    files = {"data": data, "out": _cells_file(peer, name, seed)}
    return {"peer": peer, "seed": seed, "m": M, **files, "type": _SMCFCS_TYPES[scenario.family], "formula": formula}


def impute(studies: dict[str, int], workers: int) -> None:
    for folder in ("data", *studies):
        (FOLDER / folder).mkdir(parents=True, exist_ok=True)
    # Every peer and scenario advances at the same pace, so that a run cut short can be scored.
    order = sorted((seed / count, peer, seed) for peer, count in studies.items() for seed in range(count))
    jobs = pd.DataFrame([_job(peer, name, seed) for _, peer, seed in order for name in _names(peer)])
    with tempfile.TemporaryDirectory() as claims, ThreadPoolExecutor(workers) as pool:
        jobs.to_csv(listing := Path(claims) / "jobs.csv", index=False)
        list(pool.map(lambda _: common.rscript(common.HERE / "impute_peer.R", listing, claims), range(workers)))


def filled(observed: pd.DataFrame, cells: Array) -> list[Columns]:
    """The completed tables, from imputed cells listed by table, column and row."""
    values = observed.to_numpy(float).T
    tables = np.repeat(values[None], M, axis=0)
    tables[:, np.isnan(values)] = cells.reshape(M, -1)
    return [dict(zip(observed.columns, table)) for table in tables]


def score_peer(peer: str, studies: int) -> dict[str, dict[str, Any]]:
    """Score the seeds that are finished for all of the peer's scenarios."""
    names = _names(peer)
    seeds = [seed for seed in range(studies) if all(_cells_file(peer, name, seed).exists() for name in names)]
    found = {}
    for name in names:
        scenario, records = SCENARIOS[name], []
        for seed in seeds:
            if len(cells := np.fromfile(_cells_file(peer, name, seed))):
                observed = scenario.draw(seed)
                records.append(record(scenario, observed, filled(observed, cells)))
        if records:
            found[name] = summarise(scenario.truth, records)._asdict() | {"failed": len(seeds) - len(records)}
    return found


def _cell(found: dict[str, Any] | None) -> str:
    if not found or not found["studies"]:
        return ""
    return "{bias_percent:+.1f} / {coverage_percent:.0f} / {interval_width:.3g} / {impossible_per_table:.3g}".format(
        **found
    )


def comparison() -> str:
    """The stored figures of the peers, beside the project's under its defaults."""
    sides = {"MICE Workbench": common.load_result("validity_default").get("scenarios", {})}
    sides |= {_TITLES[peer]: each["scenarios"] for peer, each in common.load_result("peers").get("peers", {}).items()}
    rows = [{"Scenario": f"`{name}`"} | {side: _cell(each.get(name)) for side, each in sides.items()} for name in NAMES]
    counts = {side: sorted({each[name]["studies"] for name in NAMES if name in each}) for side, each in sides.items()}
    rows.append({"Scenario": "Studies"} | {side: ", ".join(map(str, each)) for side, each in counts.items()})
    return f"Bias % / coverage % / interval width / impossible values in a table.\n\n{common.markdown(rows)}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=common.positive, default=200, help="for mice")
    parser.add_argument("--smcfcs-studies", type=common.positive, default=50)
    parser.add_argument("--workers", type=common.positive, default=2)
    parser.add_argument("--score-only", action="store_true", help="score the studies that are finished")
    parser.add_argument("--show", action="store_true", help="print the stored figures; needs no R")
    args = parser.parse_args(arguments)

    if not args.show:
        studies = dict.fromkeys(METHODS, args.studies) | {"smcfcs": args.smcfcs_studies}
        if not args.score_only:
            impute(studies, args.workers)
        peers = {peer: {"method": METHODS[peer], "scenarios": score_peer(peer, studies[peer])} for peer in METHODS}
        if not any(each["scenarios"] for each in peers.values()):
            parser.error("no study is finished")
        method = f"m = {M}, 1,000 rows, seeds from 0. A study in which the peer raised an error counts as failed."
        common.store_result("peers", {"method": method, "versions": common.r_versions(), "peers": peers})
    print(comparison())


if __name__ == "__main__":
    main()
