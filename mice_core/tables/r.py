"""R's .rds files and workspaces. They are parsed as data: nothing in them runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectType, parse_data

from mice_core.errors import InputError
from mice_core.tables import grid
from mice_core.tables.labelled import labelled
from mice_core.tables.limits import check_shape, unpacked
from mice_core.tables.reading import Options, Reading, check_sheet

MAX_TEXTS = 2_000_000  # each becomes several Python objects, which is slow
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_TEXT_MARKS = (b"\0\4\0\x09\0\0", b"\0\0\x80\x09\0\0", b"\0\0\x40\x09\0\0", b"\0\0\0\x09\xff\xff\xff\xff")


def read_r(data: bytes, options: Options) -> Reading:
    if unpacked(data) is not data:  # the parser would unpack it without a limit
        raise InputError("The file is compressed twice. Unpack it first.")
    if sum(map(data.count, _TEXT_MARKS)) > MAX_TEXTS:
        raise InputError(f"The file has more than the limit of {MAX_TEXTS:,} cells of text. Use factors, or Parquet.")
    is_workspace = data.startswith(b"RD")
    parsed = parse_data(
        data, extension=".rda" if is_workspace else ".rds", altrep_constructor_dict=_bounded_sequences()
    )
    encoding = options.encoding or parsed.extra.encoding or "utf-8"
    plain = partial(_plain, encoding=encoding)
    objects = _named(parsed.object) if is_workspace else {"": parsed.object}
    frames = {name: item for name, item in objects.items() if "data.frame" in _attributes(item, plain).get("class", ())}
    if not frames:
        raise InputError("The R file holds no data frame. Save one with saveRDS(as.data.frame(x), file).")
    check_sheet(options.sheet, list(frames))
    sheet = options.sheet or next(iter(frames))
    about, items = _attributes(frames[sheet], plain), frames[sheet].value
    check_shape(len(items[0].value) if items else 0, len(items))
    notes: list[str] = []
    columns, labels = {}, {}
    if isinstance(about.get("row.names"), list) and not all(map(str.isdigit, about["row.names"])):
        columns["row_id"] = pd.Series(about["row.names"], dtype="str")
    names = grid.distinct_names([*columns, *(name or "unnamed" for name in about["names"])], notes)[len(columns) :]
    for name, item in zip(names, items):
        attributes = _attributes(item, plain)
        if item.info.type not in _VECTORS or np.prod(attributes.get("dim", [1])[1:]) != 1:
            raise InputError(f"The column '{name}' is a list or a matrix. Make it plain columns in R, or drop it.")
        names_of_codes = _attributes(_named(item.attributes).get("labels"), plain).get("names", ())
        value_labels = dict(zip(list(attributes.get("labels", ())), names_of_codes))
        columns[name] = _column(name, plain(item), attributes, value_labels, options, notes)
        labels[name] = str(next(iter(attributes.get("label", ())), ""))
    sheets = tuple(frames) if is_workspace else ()
    return Reading(grid.frame(columns, labels), "r", encoding, sheet=sheet or None, sheets=sheets, notes=tuple(notes))


def _bounded_sequences() -> dict[bytes, Any]:
    """R stores 1:n as three numbers, whatever n is."""
    lengths: list[int] = []

    def expand(constructor: Callable[[RObject], Any], state: RObject) -> Any:
        lengths.append(int(state.value[0]))
        check_shape(max(lengths), len(lengths))
        return constructor(state)

    return {
        name: partial(expand, constructor) if name.startswith(b"compact") else constructor
        for name, constructor in DEFAULT_ALTREP_MAP.items()
    }


def _named(pairs: RObject | None) -> dict[str, RObject]:
    """The items of a pairlist, which holds an object's attributes or a workspace."""
    items = {}
    while pairs is not None and pairs.info.type is RObjectType.LIST and pairs.tag is not None:
        symbol = pairs.tag.referenced_object or pairs.tag
        items[symbol.value.value.decode(errors="replace")], pairs = pairs.value
    return items


def _attributes(item: RObject | None, plain: Callable[[RObject], Any]) -> dict[str, Any]:
    pairs = _named(item.attributes if item else None)
    return {name: plain(value) for name, value in pairs.items() if value.info.type in _VECTORS}


def _plain(vector: RObject, encoding: str) -> Any:
    if vector.info.type is RObjectType.STR:
        return [convert_char(text, default_encoding=encoding) for text in vector.value]
    return vector.value


def _column(
    name: str, raw: Any, attributes: dict[str, Any], labels: dict[Any, str], options: Options, notes: list[str]
) -> pd.Series:
    classes = attributes.get("class", ())
    if isinstance(raw, list):
        values = pd.Series(raw, dtype="str")
    elif raw.dtype == bool:
        return pd.Series(pd.arrays.BooleanArray(np.ma.getdata(raw), np.ma.getmaskarray(raw)))
    elif "integer64" in classes:  # the bits of a double, read as an integer
        whole = raw.view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    else:
        numbers = np.ma.filled(raw.astype(float), np.nan)
        values = pd.Series(np.where(np.isnan(numbers), np.nan, numbers))  # R's own NaN sets off warnings in NumPy
    if "Date" in classes or "POSIXct" in classes:
        return pd.to_datetime(values * (86400 if "Date" in classes else 1), unit="s", utc="Date" not in classes)
    missing = [(code, code) for code in attributes.get("na_values", ())]
    missing += [tuple(attributes["na_range"])] if "na_range" in attributes else []
    if "factor" in classes:
        labels = {code: level for code, level in enumerate(attributes["levels"], 1) if level and level.strip()}
        values = values.where(values.isin(list(labels)))
    return labelled(name, values, labels, missing, "ordered" in classes, options, notes)
