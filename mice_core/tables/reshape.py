"""Repeated measures, from a row for each occasion to a row for each subject."""

from __future__ import annotations

import pandas as pd

from mice_core.errors import InputError, did_you_mean
from mice_core.tables.limits import check_shape
from mice_core.tables.reading import unique_names


def to_wide(table: pd.DataFrame, identifier: str, occasion: str) -> pd.DataFrame:
    """A column that varies within a subject becomes one for each occasion, as `weight_2`. The others stay single."""
    for name in (identifier, occasion):
        if name not in table.columns:
            raise InputError(f"'{name}' is not a column.{did_you_mean(name, map(str, table.columns))}")
        if table[name].isna().any():
            raise InputError(f"'{name}' has gaps, so not every row can be placed. Fill them in or remove those rows.")
    if identifier == occasion:
        raise InputError("The identifier and the occasion must be two different columns.")
    if (repeats := table.duplicated([identifier, occasion])).any():
        subject, time = (table.loc[repeats, name].iloc[0] for name in (identifier, occasion))
        raise InputError(f"'{identifier}' {subject} has more than one row for '{occasion}' {time}.")

    subjects, subject_names = pd.factorize(table[identifier])
    times, time_names = pd.factorize(table[occasion], sort=True)
    measures = table.drop(columns=[identifier, occasion])
    groups = measures.groupby(subjects)
    varies = groups.nunique().max() > 1
    check_shape(len(subject_names), 1 + int((~varies).sum() + varies.sum() * len(time_names)))

    labels, firsts = table.attrs.get("labels", {}), groups.first()
    suffixes = [int(time) if isinstance(time, float) and time.is_integer() else time for time in time_names]
    columns = [(identifier, labels.get(identifier), pd.Series(subject_names))]
    columns += [(name, labels.get(name), firsts[name]) for name in measures.columns[~varies]]
    for name in measures.columns[varies]:
        for time, suffix in enumerate(suffixes):
            values = measures[name][times == time].set_axis(subjects[times == time]).reindex(firsts.index)
            columns.append((f"{name}_{suffix}", name in labels and f"{labels[name]} ({occasion} {suffix})", values))
    names = unique_names([str(name) for name, _, _ in columns])
    wide = pd.DataFrame({name: values.array for name, (_, _, values) in zip(names, columns)})
    wide.attrs["labels"] = {name: label for name, (_, label, _) in zip(names, columns) if label}
    return wide
