"""How far each candidate model is behind the best, and how sure that is."""

from __future__ import annotations

import pandas as pd

from mice_core.charts.style import MODEL, MUTED, SEVERITY
from mice_core.charts.vega import Spec, chart, colour, field, layer, mark

_STANDINGS = {"Suggested": MODEL, "About as good": MUTED, "Clearly worse": SEVERITY["caution"]}


def ranking(losses: pd.DataFrame) -> Spec:
    """`losses`, best first: label, loss, low, high, is_suggested, is_worse, verdict."""
    suggested, equal, worse = _STANDINGS
    standing = losses["is_worse"].map({True: worse, False: equal}).mask(losses["is_suggested"], suggested)
    losses = losses.assign(standing=standing)
    # Hopeless candidates would squeeze the close ones against zero.
    is_wide = losses["high"].max() > 10
    x = field(
        "low:Q",
        title="How far behind the best (log score per 100 rows)",
        scale={"type": "symlog" if is_wide else "linear", "padding": 8, "nice": False},
        axis={"values": [0, 1, 2, 5, 10, 20, 50, 100, 200, 500]} if is_wide else {"tickCount": 6},
    )
    shared = {
        "y": field("label:N", title=None, sort=None, axis={"labelLimit": 400, "labelOverlap": False}),
        "color": colour(_STANDINGS, "standing"),
        "tooltip": [field("label:N", title="Model"), field("verdict:N", title="Verdict")],
    }
    layers = [
        layer(pd.DataFrame({"loss": [0]}), mark("rule", color=MUTED, strokeDash=[4, 3]), x="loss:Q"),
        layer(losses, mark("rule", strokeWidth=2), x=x, x2="high", **shared),
        layer(losses, mark("circle", size=70, opacity=1), x="loss:Q", **shared),
    ]
    return chart(layers, 26 * len(losses) + 130)
