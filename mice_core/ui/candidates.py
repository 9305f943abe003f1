"""One variable's candidate models: side by side over the data, ranked, and in a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mice_core.advice import Comparison
from mice_core.advice.heldout import CLEARLY, Gain
from mice_core.charts import histograms, style
from mice_core.charts.ranking import ranking
from mice_core.joint import Layout, support_of
from mice_core.models import MODELS
from mice_core.shape import Bins, level_shares, masses_of
from mice_core.ui import session, widgets
from mice_core.ui.text import literal

_ACROSS = 3
_MOST_CARDS = 9


def side_by_side(layout: Layout, name: str, comparison: Comparison, in_use: str, use: Callable[[Any], None]) -> None:
    """It opens on the model in use, the suggestion, its nearest rival and the plainest model."""
    table = comparison.table.set_index("label")
    drawn = [label for label in table.index if label in comparison.draws]
    if not drawn:
        return
    plainest = table[table["loss"].isna()].index
    rivals = table["loss"].dropna().sort_values().index
    first = dict.fromkeys(label for label in (in_use, drawn[0], *rivals) if label in drawn)
    last = [label for label in plainest if label in drawn and label not in list(first)[: _ACROSS - 1]][:1]
    labels = st.multiselect(
        "Models to show",
        drawn,
        [*list(first)[: _ACROSS - len(last)], *last],
        max_selections=_MOST_CARDS,
        key=f"cards {name} {drawn}",
    )
    charts = session.cached("cards", lambda: _charts(layout, name, comparison, labels), comparison, labels)
    for start in range(0, len(labels), _ACROSS):
        for position, (label, area) in enumerate(zip(labels[start:], st.columns(_ACROSS, border=True)), start):
            row = table.loc[label]
            with area:
                st.markdown(f"**{literal(label)}**")
                widgets.chart(charts[label], f"candidate {position + 1}")
                share = row["impossible"]
                is_possible = share < 5e-7
                words = "No impossible draws" if is_possible else f"{_percent(share)} of draws impossible"
                st.markdown(widgets.badge("fine" if is_possible else "problem", words))
                st.caption(f"**Assumes:** {literal(_assumes(row))}  \n{literal(row['verdict'])}")
                st.button(
                    "In use" if label == in_use else "Use this model",
                    key=f"use {position}",
                    disabled=label == in_use,
                    on_click=use,
                    args=(row["keys"],),
                )


def _assumes(row: pd.Series) -> str:
    part = row["keys"]["positive_part"]
    return f"{row['assumes']} {MODELS[part].title}: {MODELS[part].assumes}" if part else row["assumes"]


def _percent(share: float) -> str:
    return "Under 0.1%" if share < 0.001 else f"{share:.1%}"


def _charts(layout: Layout, name: str, comparison: Comparison, labels: list[str]) -> dict[str, style.Spec]:
    column, draws = layout.columns[name], {label: comparison.draws[label] for label in labels}
    if column.levels:
        observed = level_shares(comparison.observed, column.levels)
        return {
            label: style.spec(histograms.levels(observed, name, level_shares(values, column.levels)))
            for label, values in draws.items()
        }
    # The axis reaches the impossible draws, but no wild tail.
    support, span = support_of(column, layout.plan.variable(name)), np.ptp(comparison.observed)
    outside = [values[(values < support.lower) | (values > support.upper)] for values in draws.values()]
    reaching = [end for values in outside if values.size for end in np.quantile(values, [0.05, 0.95])]
    reaching = [end for end in reaching if comparison.observed.min() - span < end < comparison.observed.max() + span]
    bins = Bins.of(comparison.observed, masses_of(layout, name), reaching)
    observed = bins.count(comparison.observed)
    counted = {label: bins.count_draws(values, support.bounds) for label, values in draws.items()}
    tallest = max(bars["share"].max() for bars in (observed, *counted.values()))
    return {
        label: style.spec(histograms.draws_over_data(observed, bars, name, tallest)) for label, bars in counted.items()
    }


def losses(comparison: Comparison) -> pd.DataFrame:
    """The frame that `charts.ranking` draws. A range that misses zero is what "clearly worse" means."""
    table = comparison.table.dropna(subset="loss").sort_values("loss")
    is_worse = [Gain(loss / 100, error / 100).is_clear for loss, error in zip(table["loss"], table["loss_error"])]
    return table[["label", "loss", "verdict", "is_suggested"]].assign(
        low=table["loss"] - CLEARLY * table["loss_error"],
        high=table["loss"] + CLEARLY * table["loss_error"],
        is_worse=is_worse,
    )


def ranked(comparison: Comparison, has_units: bool) -> None:
    table = comparison.table
    if table["loss"].count() > 1:
        drawn = session.cached("ranking", lambda: style.spec(ranking(losses(comparison))), comparison)
        widgets.chart(drawn, "ranking")
        st.caption(
            "Each model predicts observed rows that it was not fitted on, weighted to resemble the rows with gaps. "
            f"A line spans {CLEARLY:g} standard errors either way; one that misses zero is clearly worse."
        )
    st.dataframe(
        table[["label", "verdict", "impossible", *["crps"] * has_units]],
        column_config={
            "label": "Model",
            "verdict": "Why it won or lost",
            "impossible": st.column_config.NumberColumn("Impossible", format="percent", step=0.001),
            "crps": st.column_config.NumberColumn(
                "Error", format="%.4g", help="Held-out CRPS, in the variable's own units. Smaller is better."
            ),
        },
        hide_index=True,
        row_height=28,
        height="content",
        placeholder="",
    )
