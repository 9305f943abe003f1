"""Vega-Lite written directly, for charts that are redrawn at each change of a control.

Building one of them from Altair's objects takes longer than all else on its page. Rows are held as Arrow tables, which
is how they travel to the browser.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

Spec = dict[str, Any]
# In an SVG, a browser would lay out, paint and describe each mark.
_ON_CANVAS = {"usermeta": {"embedOptions": {"renderer": "canvas"}}, "config": {"mark": {"aria": False}}}
_TYPES = {"Q": "quantitative", "N": "nominal"}


def field(shorthand: str, **properties: Any) -> Spec:
    """A channel's encoding: `field("share:Q", title="Share")`. Q is a quantity and N a name."""
    name, _, kind = shorthand.partition(":")
    return {"field": name} | ({"type": _TYPES[kind]} if kind else {}) | properties


def colour(meanings: Mapping[str, str], by: str = "source", **legend: Any) -> Spec:
    """An encoding such as `colour({"Observed": OBSERVED, "Imputed": IMPUTED})`."""
    scale = {"domain": list(meanings), "range": list(meanings.values())}
    return field(f"{by}:N", scale=scale, legend={"title": None, "orient": "top"} | legend)


def mark(kind: str, **properties: Any) -> Spec:
    return {"type": kind} | properties


def layer(frame: pd.DataFrame, marks: Spec, **channels: Any) -> Spec:
    """A channel is an encoding or its shorthand. Only the columns that they name are sent."""
    encoding = {channel: field(given) if isinstance(given, str) else given for channel, given in channels.items()}
    rows = pa.table({name: pa.array(frame[name], from_pandas=True) for name in _fields(encoding)})
    return {"data": rows, "mark": marks, "encoding": encoding}


def chart(layers: Iterable[Spec], height: int, **properties: Any) -> Spec:
    """Rows are named by position, so the browser keeps a chart in which nothing else has changed."""
    datasets: dict[str, pa.Table] = {}

    def named(part: Spec) -> Spec:
        if "layer" in part:
            return part | {"layer": [named(inner) for inner in part["layer"]]}
        datasets[name := f"rows {len(datasets)}"] = part["data"]
        return part | {"data": {"name": name}}

    return (
        named({"layer": layers})
        | {
            "height": height,
            "datasets": datasets,
        }
        | _ON_CANVAS
        | properties
    )


def as_json(spec: Spec) -> Spec:
    """With its rows as lists, for anything but a page."""
    datasets = spec.get("datasets", {}).items()
    return spec | {"datasets": {name: rows if isinstance(rows, list) else rows.to_pylist() for name, rows in datasets}}


def _fields(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and "field" in part:
        yield part["field"]
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _fields(inner)
