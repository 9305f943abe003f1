"""One variable's candidate models: side by side over the data, ranked, and in a table."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st

from mice_core.advice import Comparison
from mice_core.advice.heldout import CLEARLY
from mice_core.charts import histograms
from mice_core.charts.ranking import ranking
from mice_core.charts.vega import Spec
from mice_core.joint import Layout, model_for, support_of
from mice_core.models import MODELS
from mice_core.shape import bars_of_draws, level_shares, masses_of
from mice_core.ui import widgets
from mice_core.ui.text import literal

_ACROSS = 3
_MOST_CARDS = 9
_POSSIBLE = 5e-7  # a smaller share of impossible draws is rounding


class Candidates:
    """A comparison with its charts. Each is drawn once, and those that the page opens on at once."""

    def __init__(self, layout: Layout, name: str, comparison: Comparison) -> None:
        column, variable = layout.columns[name], layout.plan.variable(name)
        self.name, self.comparison, self.table = name, comparison, comparison.table.set_index("label")
        self.levels, self.masses = column.levels, masses_of(layout, name)
        self.bounds = support_of(column, variable).bounds
        self.drawn = [label for label in self.table.index if label in comparison.draws]
        self.ranking = ranking(comparison.losses) if len(comparison.losses) > 1 else None
        self.cards = cache(self._cards)
        self.cards(*self.opening(model_for(column, variable).label))

    def opening(self, in_use: str) -> list[str]:
        """The model in use, the suggestion, its nearest rival and the plainest model that draws impossible values."""
        losses, drawn = self.table["loss"], self.drawn
        rivals = losses.dropna().sort_values().index
        first = list(dict.fromkeys(label for label in (in_use, *drawn[:1], *rivals) if label in drawn))
        astray = losses.index[losses.isna() & (self.table["impossible"] >= _POSSIBLE)]
        last = [label for label in astray if label not in first[: _ACROSS - 1]]
        return [*first[: _ACROSS - bool(last)], *last[:1]]

    def _cards(self, *labels: str) -> dict[str, Spec]:
        name, levels, draws = self.name, self.levels, {label: self.comparison.draws[label] for label in labels}
        if not draws:
            return {}
        if levels:
            observed = level_shares(self.comparison.observed, levels)
            return {label: histograms.levels(observed, name, level_shares(draws[label], levels)) for label in labels}
        observed, counted = bars_of_draws(self.comparison.observed, draws, self.masses, self.bounds)
        tallest = max(bars["share"].max() for bars in (observed, *counted.values()))
        return {label: histograms.draws_over_data(observed, counted[label], name, tallest) for label in labels}


def side_by_side(shown: Candidates, in_use: str, use: Callable[[Any], None]) -> None:
    if not shown.drawn:
        return
    key = f"cards {shown.name} {shown.drawn}"
    labels = st.multiselect("Models to show", shown.drawn, shown.opening(in_use), max_selections=_MOST_CARDS, key=key)
    table, charts = shown.table, shown.cards(*labels)
    for start in range(0, len(labels), _ACROSS):
        for position, (label, area) in enumerate(zip(labels[start:], st.columns(_ACROSS, border=True)), start):
            row = table.loc[label]
            with area:
                st.markdown(f"**{literal(label)}**")
                widgets.chart(charts[label], label, downloads=False)
                share = row["impossible"]
                is_possible = share < _POSSIBLE
                words = "No impossible draws" if is_possible else f"{_percent(share)} of draws impossible"
                st.markdown(
                    f"{widgets.badge('fine' if is_possible else 'problem', words)}  \n{literal(row['verdict'])}"
                )
                st.button(
                    "In use" if label == in_use else "Use this model",
                    key=f"use {position}",
                    disabled=label == in_use,
                    on_click=use,
                    args=(row["keys"],),
                )
                st.caption(f"**Assumes:** {literal(_assumes(row))}")
    if charts:
        st.space(1)
        widgets.pictures(charts, "candidates")


def _assumes(row: pd.Series) -> str:
    part = row["keys"]["positive_part"]
    return f"{row['assumes']} {MODELS[part].title}: {MODELS[part].assumes}" if part else row["assumes"]


def _percent(share: float) -> str:
    return "Under 0.1%" if share < 0.001 else f"{share:.1%}"


def ranked(shown: Candidates) -> None:
    if shown.ranking:
        st.subheader("Ranking", anchor=False)
        widgets.chart(shown.ranking, "ranking")
        st.caption(
            "Each model predicts held-out rows: observed ones that it was not fitted on. "
            f"A line spans {CLEARLY:g} standard errors either way; one that misses zero is clearly worse."
        )
    every = st.expander(
        f"All {len(shown.table)} models, and why each won or lost", key="every model", on_change="rerun"
    )
    if every.open:
        with every:
            st.table(_reasons(shown), border="horizontal")
            st.caption(
                "Error is the held-out CRPS, in the variable's own units. Smaller is better." * (not shown.levels)
            )


def _reasons(shown: Candidates) -> pd.DataFrame:
    table = shown.table.rename(index=literal).rename_axis("Model")
    reasons = {
        "Why": table["verdict"].map(literal),
        "Impossible draws": table["impossible"].map("{:.1%}".format, na_action="ignore"),
    }
    if not shown.levels:
        reasons["Error"] = table["crps"].map("{:.4g}".format, na_action="ignore")
    return pd.DataFrame(reasons).fillna("")
