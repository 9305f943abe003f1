"""From a data frame and a plan to columns of numbers."""

from __future__ import annotations

import datetime
import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from mice_core.arrays import Array
from mice_core.columns.column import CATEGORICAL, Column
from mice_core.columns.kinds import DATE, event_of, evident_order, is_whole, kind_of_numbers
from mice_core.columns.scales import scale_order
from mice_core.errors import InputError, did_you_mean
from mice_core.models import MODELS
from mice_core.names import IDENTIFIER
from mice_core.noticing import is_identifier, suspect_codes
from mice_core.plan import Kind, Level, Plan, Variable
from mice_core.words import quotes

MAX_LEVELS = 200
MANY_LEVELS = "a category with very many levels"
_USUAL_LEVELS = 50  # text with more is set aside unless the plan gives its kind
_COMPARISON = re.compile("[<>=]")
_REMARKS = re.compile(r"(?i)(^|[\W_])(notes?|comments?|remarks?|free[\W_]?text|specify)($|[\W_\d])")


def encode(table: pd.DataFrame, plan: Plan) -> dict[str, Column]:
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError("The data must be a pandas DataFrame with at least one row and one column.")
    names = [str(name) for name in table.columns]
    if len(set(names)) < len(names):
        raise InputError(f"Two columns are named '{next(n for n in names if names.count(n) > 1)}'. Rename one.")
    for name in plan.variables.keys() - set(names):
        raise InputError(f"The plan names '{name}', which is not a column.{did_you_mean(name, names)}")
    return {name: _encoded(name, series, plan.variable(name)) for name, (_, series) in zip(names, table.items())}


def _encoded(name: str, series: pd.Series, variable: Variable) -> Column:
    if variable.missing_codes:
        codes = [*variable.missing_codes, *map(str, variable.missing_codes)]
        series = series.mask(series.isin(codes))
    if series.dtype.kind in "iuf":
        column = _from_numbers(name, series.to_numpy(float, na_value=np.nan), variable)
    elif series.dtype.kind in "mM":
        column = _placeholder(name, series, "a date")
    else:
        column = _from_labels(name, series, variable)
    observed = column.observed
    if variable.role == "ignore":
        return replace(column, set_aside="ignored by the plan")
    if variable.derived is None and column.set_aside is None and column.question is None:
        if not observed.size:
            return replace(column, set_aside="empty")
        if observed.min() == observed.max() and column.censored is None:
            return replace(column, set_aside="constant")
    return column


def _placeholder(name: str, series: pd.Series, reason: str) -> Column:
    """A column that no model may use: only its gaps are known."""
    return Column(name, "nominal", np.where(series.isna(), np.nan, 0.0), set_aside=reason)


def _stated_kind(variable: Variable, inferred: Kind) -> Kind:
    """The plan's kind, or the one that its other keys imply."""
    if variable.kind:
        return variable.kind
    if variable.levels:
        inferred = "binary" if len(variable.levels) == 2 else "ordinal"
    elif inferred == "binary" and _COMPARISON.search(variable.derived or ""):
        return inferred  # a condition, which gives the second level where it holds
    elif variable.derived or variable.detection_limit is not None or variable.top_code is not None:
        inferred = "count" if inferred == "count" and not variable.derived else "continuous"
    elif inferred == "ordinal" and isinstance(variable.lower, str) | isinstance(variable.upper, str):
        inferred = "continuous"
    if variable.model in MODELS and inferred not in (kinds := MODELS[variable.model].kinds):
        return kinds[0]
    return inferred


def _from_numbers(name: str, values: Array, variable: Variable, censored: Array | None = None) -> Column:
    observed = values[~np.isnan(values)]
    if not np.all(np.abs(observed) < 1e150):
        question = f"'{name}' holds infinite or enormous values. Correct them, or list them under missing_codes."
        return Column(name, "continuous", np.where(np.abs(values) < 1e150, values, np.nan), question=question)
    inferred = kind_of_numbers(observed) if observed.size and censored is None else "continuous"
    if inferred != "binary" and IDENTIFIER.search(name) and is_whole(observed) and not is_identifier(name, values):
        inferred = "nominal"  # the codes of a few large groups
    if inferred == "ordinal" and variable.top_code is not None and observed.min() >= 0:
        inferred = "count"  # it stops short only because of "five or more"
    kind = _stated_kind(variable, inferred)
    if kind in CATEGORICAL:
        present = [int(value) if value.is_integer() else value for value in np.unique(observed).tolist()]
        column = _categorical(name, kind, pd.Series(values), present, variable)
    else:
        if kind == "count" and not (is_whole(observed) and (observed >= 0).all()):
            raise InputError(f"'{name}' is modelled as a count, but not all its values are whole and at least 0.")
        column = _with_censoring(Column(name, kind, values, censored=censored), variable)
    if not _is_described(variable) and is_identifier(name, values):
        return replace(column, set_aside="an identifier")
    if variable.missing_codes is None and (codes := suspect_codes(observed)):
        listed = ", ".join(f"{code:g}" for code in codes)
        question = (
            f"'{name}' holds {listed}, which looks like a code for missing. In the plan, give it "
            f"missing_codes = [{listed}] if so, or missing_codes = [] if the values are real."
        )
        return replace(column, question=question)
    return column


def _is_described(variable: Variable) -> bool:
    return bool(variable.kind or variable.model or variable.role or variable.levels)


def _with_censoring(column: Column, variable: Variable) -> Column:
    values, limit, top = column.values, variable.detection_limit, variable.top_code
    if limit is None and top is None and column.censored is None:
        return column
    censored = np.full((2, len(values)), np.nan) if column.censored is None else column.censored
    if limit is not None:
        # Laboratories record such cells as some value under the limit, or else as the limit itself.
        is_marked = (values < limit).any() or np.isneginf(censored[0]).any()
        censored[:, values < limit if is_marked else values == limit] = [[-np.inf], [limit]]
    if top is not None:
        censored[:, values >= top] = [[top], [np.inf]]
    if np.isnan(censored).all():
        return replace(column, censored=None)
    return replace(column, values=np.where(np.isnan(censored[0]), values, np.nan), censored=censored)


def _from_labels(name: str, series: pd.Series, variable: Variable) -> Column:
    try:
        positions, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):
        return _placeholder(name, series, "not plain values")
    labels = [label.item() if isinstance(label, np.generic) else label for label in distinct]
    if not labels:
        return _from_numbers(name, np.full(len(series), np.nan), variable)
    are_dates = (isinstance(label, datetime.date | datetime.time) or DATE.fullmatch(str(label)) for label in labels)
    if not _is_described(variable) and all(are_dates):
        return _placeholder(name, series, "a date")
    if not _is_described(variable) and IDENTIFIER.search(name) and is_identifier(name, positions[positions >= 0]):
        return _placeholder(name, series, "an identifier")

    is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
    is_ordered = is_categorical and bool(series.cat.ordered)
    kind = _stated_kind(variable, "binary" if len(labels) == 2 else "ordinal" if is_ordered else "nominal")
    may_be_numbers = not (is_categorical or types.is_bool_dtype(series) or variable.kind in CATEGORICAL)
    if kind not in CATEGORICAL or (may_be_numbers and not variable.levels):
        column = _from_numeric_text(name, labels, positions, variable, required=kind not in CATEGORICAL)
        if column is not None:
            return column
    is_varied = len(labels) > _USUAL_LEVELS or len(labels) > max(10, (positions >= 0).sum() / 2)
    is_remark = _REMARKS.search(name) and not is_categorical
    if (is_varied or is_remark) and not (_is_described(variable) and variable.role != "ignore"):
        is_text = is_remark or len(labels) > (positions >= 0).sum() / 2
        return _placeholder(name, series, "free text" if is_text else MANY_LEVELS)
    if not all(isinstance(label, Level) for label in labels):
        return _placeholder(name, series, "not plain values")
    order = series.cat.categories.tolist() if is_categorical else sorted(labels, key=str)
    present = [level for level in order if level in labels]
    is_arranged = variable.levels or is_ordered or present != sorted(present, key=str)
    worded = scale_order(present)
    # A file's own order of levels stands, as it names the reference. It is a scale's if it runs either way.
    if worded and not variable.kind and (not is_arranged or present in (worded, worded[::-1])):
        kind = _stated_kind(variable, "ordinal")
    if kind != "ordinal" or len(present) < 3 or is_arranged:
        return _categorical(name, kind, series, present, variable)
    evident = worded or evident_order(present)
    question = f"'{name}' is ordinal, but nothing says in which order {quotes(present)} run. Put its levels in order."
    return replace(
        _categorical(name, kind, series, evident or present, variable), question=None if evident else question
    )


def _from_numeric_text(
    name: str, labels: list[Level], positions: Array, variable: Variable, required: bool
) -> Column | None:
    """Text that is mostly numbers, among them censored entries such as `<0.28`. None for other text."""
    text = pd.Series([str(label).strip() for label in labels], dtype="str")
    numbers = pd.to_numeric(text.str.lstrip("<>=≤≥ "), errors="coerce").to_numpy(float)
    below, above = (text.str.startswith(signs).to_numpy() for signs in (("<", "≤"), (">", "≥")))
    unread, plain = np.isnan(numbers), ~(np.isnan(numbers) | below | above)
    # Bands such as "<1", "2", "3", ">3" are levels, and "007" is a label.
    is_measured = plain.sum() > max(5, 2 * unread.sum()) or (plain.all() and not isinstance(labels[0], str))
    if not required and (not is_measured or text.str.match(r"0\d").any()):
        return None
    # The appended NaN is what a missing cell's position, -1, picks.
    values = np.append(np.where(plain, numbers, np.nan), np.nan)[positions]
    interval = np.where(below, [np.full(len(text), -np.inf), numbers], [numbers, np.full(len(text), np.inf)])
    interval[:, plain | unread] = np.nan
    censored = np.column_stack([interval, [np.nan, np.nan]])[:, positions] if (~plain & ~unread).any() else None
    column = _from_numbers(name, values, variable, censored)
    if unread.any():
        question = (
            f"'{name}' is read as numbers but also holds {quotes(text[unread].tolist())}. Correct those entries, "
            "list them under missing_codes, or make the column nominal or ignored."
        )
        return replace(column, question=question)
    if column.levels:  # keep each level as it was written
        written = dict(zip(numbers.tolist(), labels))
        return replace(column, levels=tuple(written.get(level, level) for level in column.levels))
    return column


def _categorical(name: str, kind: Kind, series: pd.Series, present: list[Level], variable: Variable) -> Column:
    levels = list(variable.levels or present)
    if unlisted := [level for level in present if level not in levels]:
        raise InputError(f"'{name}' holds {quotes(unlisted)}, which its levels in the plan leave out.")
    if len(levels) > MAX_LEVELS or (kind == "binary" and len(levels) > 2):
        most = 2 if kind == "binary" else MAX_LEVELS
        raise InputError(f"'{name}' has {len(levels)} distinct values, but a {kind} variable has at most {most}.")
    if series.dtype.kind == "f" and any(isinstance(level, str) for level in levels):
        raise InputError(f"'{name}' holds numbers, but its levels in the plan include text.")
    positions, distinct = pd.factorize(series)
    codes = np.array([*(levels.index(level) for level in distinct), np.nan])
    event = 1 if variable.levels and len(levels) == 2 else event_of(levels)
    return Column(name, kind, codes[positions], tuple(levels), event=event)
