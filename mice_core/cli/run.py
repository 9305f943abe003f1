"""`mice-workbench run`: from a file to completed data, estimates and a report."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mice_core.advice import reopened
from mice_core.cli.arguments import reading_options
from mice_core.errors import InputError
from mice_core.files import write_atomically
from mice_core.plan import Plan
from mice_core.result import Result, impute
from mice_core.sampler import Progress
from mice_core.sensitivity import trace_curve
from mice_core.study import Study
from mice_core.tables import read_file, to_csv_bytes, write_completed

_OUTPUTS = ("completed.csv", "plan.toml", "estimates.csv", "sensitivity.csv", "report.html", "study.mice")
_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


def run(options: Namespace) -> None:
    _spare_inputs(options)
    study = _study(options)
    _make_folder(options.out)
    with _cluster(options.scheduler) as executor, _progress(options.quiet) as progress:
        settings, workers = study.settings, options.workers
        result = impute(
            study.table, study.plan, settings.m, settings.iterations, settings.seed, workers, executor, progress
        )
        # The imputations are written first, so that an analysis which is refused does not cost them.
        study = replace(study, plan=result.plan, result=result, sensitivity=None)
        progress(1.0, "Writing")
        _write_imputations(study, result, options)
        if result.plan.analysis:
            write_atomically(options.out / "estimates.csv", to_csv_bytes(result.pool()))
        if result.plan.sensitivity:
            curve = trace_curve(result, result.plan.sensitivity, workers, executor, progress)
            study = replace(study, sensitivity=curve)
            _save(study, options.out)
            write_atomically(options.out / "sensitivity.csv", to_csv_bytes(curve.table))
        progress(1.0, "Checking, and writing the report")
        _write_report(study, options.out)
    _summarise(result, options.out)


def _spare_inputs(options: Namespace) -> None:
    for name in _OUTPUTS:
        target = options.out / name
        for source in filter(None, (options.data, options.plan, options.catalog)):
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(f"'{source}' is an input, and the results would overwrite it. Choose another --out.")


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{out}': {error.strerror}.") from None


def _study(options: Namespace) -> Study:
    plan = Plan.load(options.plan) if options.plan else None
    if options.data.suffix.lower() == ".mice":
        study = Study.load(options.data)
    else:
        reading = read_file(options.data, **reading_options(options))
        study = Study(reading.table, options.data.name)
        for note in reading.notes:
            print(note, file=sys.stderr)
    given = {key: value for key in ("m", "iterations", "seed") if (value := getattr(options, key)) is not None}
    study = replace(study, plan=_with_analysis(plan or study.plan, options), settings=replace(study.settings, **given))
    if study.plan.analysis and study.settings.m == 1:
        raise InputError("Pooling an analysis needs at least two imputations. Raise -m.")
    return study


def _with_analysis(plan: Plan, options: Namespace) -> Plan:
    if options.family and not (options.analysis or plan.analysis):
        raise InputError("--family needs an analysis. Give one with --analysis, or in the plan.")
    stated = {"formula": options.analysis, "family": options.family}
    changes = {key: value for key, value in stated.items() if value is not None}
    changed = plan.updated({"analysis": changes}) if changes else plan
    return plan if changed == plan else reopened(changed)


def _write_imputations(study: Study, result: Result, options: Namespace) -> None:
    write_completed(result.table, result.completed_tables(), options.out / "completed.csv")
    for name in _OUTPUTS[2:]:  # an earlier run's must not pass for this one's
        (options.out / name).unlink(missing_ok=True)
    result.plan.save(options.out / "plan.toml")
    _save(study, options.out)


def _save(study: Study, out: Path) -> None:
    try:
        study.save(out / "study.mice")
    except InputError as error:  # a study past the size limit must not cost the estimates
        print(f"study.mice was not written. {error}", file=sys.stderr)


def _write_report(study: Study, out: Path) -> None:
    from mice_core.report import save_report

    save_report(study, out / "report.html")


def _summarise(result: Result, out: Path) -> None:
    print(f"Imputations: {result.m}. Iterations: {result.iterations}. Variables imputed: {len(result.joint.imputed)}.")
    if result.plan.analysis:
        pooled = result.pool()
        shown = [name for name in pooled if name not in ("df", "mc_error")]
        print(pooled[shown].rename_axis(None).to_string(float_format="{:.4g}".format))
        if event := pooled.attrs["event"]:
            print(f"The event is {event}.")
    for finding in result.check():
        if finding.severity != "note":
            print(f"{finding.severity}: {finding.message} {finding.remedy}")
    print(f"Wrote {', '.join(name for name in _OUTPUTS if (out / name).exists())} to {out}")


@contextmanager
def _progress(is_quiet: bool) -> Iterator[Progress]:
    """On a terminal, a bar. In a log, a line every few seconds."""
    pace = 0.1 if sys.stderr.isatty() else 5.0
    with tqdm(total=1.0, desc="Starting", bar_format=_BAR, disable=is_quiet, mininterval=pace, miniters=0) as bar:

        def progress(share: float, text: str) -> None:
            bar.set_description_str(text, refresh=False)
            bar.n = bar.last_print_n = share
            bar.update(0)

        yield progress
        progress(1.0, "Done")


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at '{address}': {error}") from None
    with client:
        yield client
