"""A result as two tables in the user's own terms, which hold none of the sampler's keys or orders."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mice_core.arrays import Array
from mice_core.joint import Joint, Layout, compile_joint
from mice_core.joint.parts import hidden
from mice_core.plan import Plan
from mice_core.result import Result
from mice_core.sampler import Chain, traced


def _keys(layout: Layout, joint: Joint) -> dict[str, str]:
    """Each filled column's key among a chain's cells. A skipped question keeps the answer that it would have had."""
    return {name: hidden(name) if name in layout.conditions else name for name in layout.columns if name in joint.gaps}


def pack(result: Result) -> tuple[dict[str, Any], pa.Table, pd.DataFrame]:
    """A description, the filled cells (variable, row, and a column for each imputation), and the traces."""
    keys, columns = _keys(result.layout, result.joint), result.layout.columns
    about = {
        "seed": result.seed,
        "m": result.m,
        "iterations": result.iterations,
        "software": dict(result.software),
        "variables": {name: {"kind": columns[name].kind, "levels": list(columns[name].levels)} for name in keys},
    }
    rows = [result.joint.gaps[key] for key in keys.values()]
    cells = {
        "variable": pd.Categorical.from_codes(np.repeat(np.arange(len(keys)), [len(r) for r in rows]), list(keys)),
        "row": np.concatenate([np.empty(0, int), *rows]),
    }
    for number, chain in enumerate(result.chains, 1):
        cells[str(number)] = pa.chunked_array([chain.cells[key] for key in keys.values()], pa.float64())  # no copy
    return about, pa.table(cells), result.traces()


def unpack(table: pd.DataFrame, plan: Plan, about: dict[str, Any], cells: pd.DataFrame, traces: pd.DataFrame) -> Result:
    layout = _layout(table, plan, about["variables"])
    joint = compile_joint(layout)
    by_name = dict(iter(cells.groupby("variable", observed=True)))
    numbers = [str(number) for number in cells.columns[2:]]
    stored = {}
    for name, key in _keys(layout, joint).items():
        if not np.array_equal(by_name[name]["row"], joint.gaps[key]):
            raise ValueError(f"the imputed cells of '{name}' are not its gaps")
        stored[key] = np.ascontiguousarray(by_name[name][numbers].to_numpy(float).T)
    if not numbers or len(numbers) != about["m"]:
        raise ValueError("imputations are missing")
    chains = (
        Chain(int(about["seed"]), i, _with_computed(joint, {key: values[i] for key, values in stored.items()}), trace)
        for i, trace in enumerate(_traces(joint, traces, about["m"], about["iterations"]))
    )
    return Result(table, layout, joint, tuple(chains), {str(k): str(v) for k, v in about["software"].items()})


def _layout(table: pd.DataFrame, plan: Plan, variables: dict[str, dict[str, Any]]) -> Layout:
    """With the kinds and levels that the cells were stored under, whatever this release would infer."""
    layout = Layout.of(table, plan)
    differing = {
        name: {"kind": was["kind"], "levels": was["levels"] or None}
        for name, was in variables.items()
        if (layout.columns[name].kind, list(layout.columns[name].levels)) != (was["kind"], was["levels"])
    }
    return Layout.of(table, plan.updated({"variables": differing})) if differing else layout


@np.errstate(all="ignore")
def _with_computed(joint: Joint, stored: dict[str, Array]) -> dict[str, Array]:
    """A chain's cells: the stored ones, and the internal ones that follow from them."""
    values = {key: known.copy() if key in joint.gaps else known for key, known in joint.known.items()}
    for key, cells in stored.items():
        values[key][joint.gaps[key]] = cells
    for rule in joint.rules:
        if rule.key in joint.gaps and rule.key not in stored:
            values[rule.key] = np.where(rule.is_free, rule.formula(values), values[rule.key])
    return {key: values[key][rows] for key, rows in joint.gaps.items()}


def _traces(joint: Joint, traces: pd.DataFrame, m: int, iterations: int) -> Array:
    """Shaped (chains, iterations, quantities); NaN for a quantity that was not traced then."""
    quantities = traced(joint)
    if not iterations >= 1 or (quantities and m * iterations > len(traces)):
        raise ValueError("traces are missing")
    values = np.full((m, iterations, len(quantities)), np.nan)
    for quantity, rows in traces.groupby(["statistic", "name"]):
        if quantity in quantities:
            values[rows["chain"] - 1, rows["iteration"] - 1, quantities.index(quantity)] = rows["value"]
    return values
