"""Which member of the archive holds which part of a study. docs/review.md describes the format."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

from mice_core.errors import InputError
from mice_core.plan import Plan
from mice_core.result import Result
from mice_core.sensitivity import Curve
from mice_core.software import installed
from mice_core.study import archive, frames, runs
from mice_core.study.comments import Comment
from mice_core.study.study import Settings, Study


def write(study: Study, file: IO[bytes]) -> None:
    members = {"plan.toml": study.plan.to_toml().encode()}

    def put_table(folder: str, table: pd.DataFrame) -> None:
        stored, about = frames.pack(table)
        members[f"{folder}data.parquet"] = archive.parquet_bytes(stored)
        members[f"{folder}data.json"] = archive.json_bytes(about)

    def put_run(folder: str, result: Result) -> str:
        about, cells, traces = runs.pack(result)
        members[f"{folder}run.json"] = archive.json_bytes(about)
        members[f"{folder}plan.toml"] = result.plan.to_toml().encode()
        members[f"{folder}imputations.parquet"] = archive.parquet_bytes(cells)
        members[f"{folder}traces.parquet"] = archive.parquet_bytes(pa.Table.from_pandas(traces, nthreads=1))
        if not result.table.equals(study.table):
            put_table(folder, result.table)
        return folder

    put_table("", study.table)
    about = {
        "name": study.name,
        "settings": asdict(study.settings),
        "software": installed(),
        "result": study.result and put_run("result/", study.result),
        "kept": {name: put_run(f"kept/{i}/", result) for i, (name, result) in enumerate(study.kept.items(), 1)},
        "sensitivity": study.sensitivity and study.sensitivity.to_dict(),
        "comments": [comment.model_dump(mode="json") for comment in study.comments],
    }
    archive.write_zipped({"study.json": archive.json_bytes(about), **members}, file)


def read(data: bytes) -> Study:
    try:
        return _study(archive.unzipped(data))
    except InputError:
        raise
    except MemoryError:
        raise InputError("The study does not fit in this computer's memory.") from None
    except Exception as error:  # zip, JSON and Parquet each have their own errors for a damaged file
        cause = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(f"The study file is damaged or incomplete ({cause}). Open another copy.") from error


def _study(members: dict[str, bytes]) -> Study:
    def get_json(name: str) -> Any:
        return json.loads(members[name])

    def get_table(folder: str) -> pd.DataFrame:
        return frames.unpack(archive.parquet_table(members[f"{folder}data.parquet"]), get_json(f"{folder}data.json"))

    def get_run(folder: str) -> Result:
        cells, traces = (archive.parquet_table(members[f"{folder}{n}.parquet"]) for n in ("imputations", "traces"))
        return runs.unpack(
            get_table(folder) if f"{folder}data.json" in members else table.copy(deep=False),
            Plan.from_toml(members[f"{folder}plan.toml"]),
            get_json(f"{folder}run.json"),
            cells.to_pandas(use_threads=False),
            traces.to_pandas(use_threads=False),
        )

    about, table = get_json("study.json"), get_table("")
    if len(set(about["kept"].values())) < len(about["kept"]):
        raise ValueError("a run is listed twice")
    return Study(
        table,
        str(about["name"]),
        Plan.from_toml(members["plan.toml"]),
        TypeAdapter(Settings).validate_python(about["settings"]),
        get_run(about["result"]) if about["result"] else None,
        {name: get_run(folder) for name, folder in about["kept"].items()},
        Curve.from_dict(about["sensitivity"]) if about["sensitivity"] else None,
        tuple(map(Comment.model_validate, about["comments"])),
    )
