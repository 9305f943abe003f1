"""A curve as its chart and its table, for the page and the report alike."""

from __future__ import annotations

import altair as alt
import numpy as np
import pandas as pd

from mice_core.charts.sensitivity import tipping_chart
from mice_core.sensitivity.curve import Curve
from mice_core.words import short


def shown(curve: Curve) -> pd.DataFrame:
    """delta, shift, estimate, ci_low and ci_high, as ratios where the analysis has them."""
    table = curve.table[["estimate", "ci_low", "ci_high"]]
    return (table.apply(np.exp) if curve.is_ratio else table).assign(shift=curve.table["shift"]).reset_index()


def chart_of(curve: Curve) -> alt.LayerChart:
    table, points = shown(curve), curve.tipping_points
    table["tick"] = [
        [_signed(row.shift), f"δ = {row.delta:g}" if row.delta else "as imputed"] for row in table.itertuples()
    ]
    tips = pd.DataFrame({"delta": [p.delta for p in points], "label": [f"Tips at {_signed(p.shift)}" for p in points]})
    x_title = f"Mean shift in missing {curve.variable} ({curve.unit or 'its own units'})"
    y_title = f"{curve.term}{f', {curve.ratio_name}' * curve.is_ratio} (95% interval)"
    return tipping_chart(
        table, tips, x_title, y_title, float(curve.is_ratio) if curve.is_effect else None, curve.is_ratio
    )


def table_of(curve: Curve) -> pd.DataFrame:
    table = shown(curve)
    return pd.DataFrame(
        {
            "δ": [f"{delta:g}" for delta in table["delta"]],
            f"Mean shift in {curve.variable}": table["shift"].map(_signed),
            str(curve.ratio_name if curve.is_ratio else "estimate").capitalize(): [
                short(x, 3) for x in table["estimate"]
            ],
            "95% interval": [f"{short(row.ci_low, 3)} to {short(row.ci_high, 3)}" for row in table.itertuples()],
        }
    )


def _signed(shift: float) -> str:
    return "+" * (shift > 0) + short(shift)
