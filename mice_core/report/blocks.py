"""What a report is made of. The template draws each kind by its class's name, and escapes every text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256

import altair as alt
import pandas as pd
from markupsafe import Markup

from mice_core.charts import style

WIDTH = 700  # of the text on paper, in pixels
_PAPER = {"aria": False, "view": {"stroke": None}, "axis": {"gridColor": "#e8eaed", "titleFontWeight": "normal"}}


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # "small" or "code"


@dataclass(frozen=True)
class Callout:
    """A verdict, finding or comment."""

    severity: str  # a finding's, or "fine"
    label: str
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Facts:
    """Short answers by their questions."""

    facts: dict[str, str]
    title: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # of text
    text_columns: int = 1  # the rest hold figures


@dataclass(frozen=True, eq=False)
class Figure:
    charts: Sequence[alt.TopLevelMixin]
    caption: str
    across: int = 1
    pictures: list[Markup] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pictures", [_svg(chart, WIDTH // self.across) for chart in self.charts])


Block = Heading | Text | Callout | Facts | Table | Figure


def _svg(chart: alt.TopLevelMixin, width: int) -> Markup:
    spec = style.spec(chart)
    spec["config"] = spec.get("config", {}) | _PAPER
    if "mark" in spec or "layer" in spec:
        spec |= {"width": width - 10, "autosize": {"type": "fit-x", "contains": "padding"}}
    svg = style.picture(spec, "svg").decode()
    # Pictures share the page's ids. Vega escapes all text, so only its own tags can match.
    prefix = sha256(svg.encode()).hexdigest()[:6]
    return Markup(re.sub(r"<[^>]*>", lambda tag: re.sub(r'( id="|="url\(#)', rf"\1c{prefix}", tag[0]), svg))
