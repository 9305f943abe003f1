"""One colour for each meaning, and charts as specifications or pictures.

The colours are mid-tones close to Okabe and Ito's, so that they hold on light and dark and for colour-blind readers.
"""

from __future__ import annotations

from typing import Literal

import altair as alt

from mice_core.charts import vega
from mice_core.charts.vega import Spec

OBSERVED = "#2f7fc1"
IMPUTED = "#e07b1a"  # also gaps, and estimates pooled over imputations
MODEL = "#12a07a"  # what a model predicts
TRUTH = "#c5629f"
MUTED = "#868c96"  # reference lines, labels inside a chart, and what is not in focus
SEVERITY = {"problem": "#d9434e", "caution": "#c79a12", "note": MUTED}

_PICTURE_WIDTH = 640

alt.data_transformers.disable_max_rows()  # charts aggregate first, but a hundred variables can pass Altair's limit


def colours(meanings: dict[str, str], field: str = "source", legend: bool = True) -> alt.Color:
    """`vega.colour`, for Altair."""
    encoding = alt.Color(**vega.colour(meanings, field))
    return encoding if legend else encoding.legend(None)


def spec(chart: alt.TopLevelMixin | Spec) -> Spec:
    """Vega-Lite with its data inside. Validation is left out, as it takes longer than all else on a page."""
    return chart if isinstance(chart, dict) else chart.to_dict(validate=False)


def picture(chart: alt.TopLevelMixin | Spec, kind: Literal["svg", "png"]) -> bytes:
    """The chart on white, for a paper. A PNG has 300 dots to the inch."""
    import vl_convert

    drawn = vega.as_json(spec(chart))
    if ("mark" in drawn or "layer" in drawn) and drawn.get("width", "container") == "container":
        drawn = drawn | {"width": _PICTURE_WIDTH}
    if kind == "svg":
        return vl_convert.vegalite_to_svg(drawn, allowed_base_urls=[]).encode()
    return vl_convert.vegalite_to_png(drawn, ppi=300, allowed_base_urls=[])
