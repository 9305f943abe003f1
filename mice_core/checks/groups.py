"""Rows split by a predictor's levels, by bins of its values, or by strata of the chance of being missing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mice_core.arrays import Array
from mice_core.columns import Column
from mice_core.evidence import equal_edges
from mice_core.words import number

CHANCE = "\0chance"  # in the place of a column's name
FEWEST_SHOWN = 5  # rows behind any figure that is safe to send
_MOST_LEVELS = 8


@dataclass(frozen=True)
class Groups:
    labels: list[str]
    of: Callable[[Array], Array]  # values -> positions among the labels; -1 for none
    centres: Array | None = None  # of bins

    @classmethod
    def everyone(cls) -> Groups:
        return cls(["All rows"], lambda values: np.zeros(len(values), int))

    @classmethod
    def by(cls, column: Column, values: Array, bins: int, fewest: int, breaks: Sequence[float] = ()) -> Groups:
        if column.levels:
            return cls.levels(list(map(str, column.levels)), np.arange(len(column.levels)), values, fewest)
        return cls.bins(values, bins, fewest, breaks)

    @classmethod
    def levels(cls, labels: list[str], codes: Array, values: Array, fewest: int) -> Groups:
        """Rare levels, and those past the commonest few, are merged."""
        counts = np.bincount(np.searchsorted(codes, values[~np.isnan(values)]), minlength=len(codes))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        kept = np.sort(commonest[counts[commonest] >= fewest])
        places = np.full(len(codes), len(kept))
        places[kept] = np.arange(len(kept))
        names = [labels[i] for i in kept] + ["other levels"] * bool(counts[kept].sum() < counts.sum())

        def of(x: Array) -> Array:
            return np.where(np.isnan(x), -1, places[np.minimum(np.searchsorted(codes, x), len(codes) - 1)])

        return cls(names, of)

    @classmethod
    def bins(
        cls, values: Array, most: int, fewest: int, breaks: Sequence[float] = (), show: Callable[[float], str] = number
    ) -> Groups:
        """About equally full, with round edges. The outer bins are open, so no label tells an extreme."""
        known = values[np.isfinite(values)]
        distinct = np.unique(known)
        if len(distinct) <= min(most, _MOST_LEVELS):
            return cls.levels(list(map(show, distinct)), distinct, known, fewest) if len(distinct) else cls.everyone()
        cuts = equal_edges(known, most)
        for place in breaks:  # each takes the place of the nearest cut
            cuts[np.abs(cuts - place).argmin()] = place
        cuts = np.unique(np.maximum(cuts, distinct[1]))
        step = min(np.diff(cuts).min(initial=np.inf), cuts[0] - distinct[0], known.std())
        edges = np.unique(np.round(cuts, int(np.ceil(-np.log10(step / 4)))))
        texts = [show(edge) for edge in edges]
        texts = texts if len(set(texts)) == len(texts) and show is not number else [f"{e + 0:,.12g}" for e in edges]
        labels = [f"below {texts[0]}", *(f"{a} to below {b}" for a, b in zip(texts, texts[1:])), f"{texts[-1]} or more"]

        def of(x: Array) -> Array:
            return np.where(np.isfinite(x), np.searchsorted(edges, x, side="right"), -1)

        positions = of(known)
        counts = np.bincount(positions, minlength=len(labels))
        return cls(labels, of, np.bincount(positions, known, len(labels)) / np.maximum(counts, 1))
