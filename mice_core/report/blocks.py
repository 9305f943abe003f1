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
_PLACES, _FURTHER_DIGITS = re.compile(r' (?:d|transform)="[^"]*"'), re.compile(r"(?<=\.\d)\d+")
_PAPER = {
    "aria": False,
    "view": {"stroke": None},
    "axis": {"gridColor": "#e8eaed", "titleFontWeight": "normal"},
}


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
    charts: Sequence[alt.TopLevelMixin | style.Spec]
    caption: str
    across: int = 1
    pictures: list[Markup] = field(init=False)

    def __post_init__(self) -> None:
        # Charts that stand side by side are drawn wider than their place, and shrink into it.
        object.__setattr__(self, "pictures", [_svg(chart, round(WIDTH / self.across**0.7)) for chart in self.charts])


Block = Heading | Text | Callout | Facts | Table | Figure


def _svg(chart: alt.TopLevelMixin | style.Spec, width: int) -> Markup:
    spec = style.spec(chart)
    spec["config"] = spec.get("config", {}) | _PAPER
    if "mark" in spec or "layer" in spec:
        spec |= {"width": width - 10, "autosize": {"type": "fit-x", "contains": "padding"}}
    svg = style.picture(spec, "svg").decode()
    prefix = sha256(svg.encode()).hexdigest()[:6]

    def tidied(tag: re.Match[str]) -> str:
        """Pictures share the page's ids, and a tenth of a pixel is fine enough. Vega escapes all text but its tags."""
        rounded = _PLACES.sub(lambda place: _FURTHER_DIGITS.sub("", place[0]), tag[0])
        return rounded.replace(' id="', f' id="c{prefix}').replace('="url(#', f'="url(#c{prefix}')

    return Markup(re.sub(r"<[^/][^>]*>", tidied, svg))
