"""Users' text stays text. Streamlit reads Markdown in labels, alerts, captions, tabs, radio options and metrics."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mice_core.words import listing

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, icons, emoji and arrows are found after escapes are read, so only an invisible break stops them.
_FOUND_LATE = re.compile(r"(?<=:)(?=\S)|(?<=\S)(?=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_LATE.sub(_WORD_JOINER, " ".join(str(text).split())))


def code(text: object) -> str:
    """Markdown that shows a name or a formula as it is, in a code span."""
    line = " ".join(str(text).split()).replace(":material/", f":{_WORD_JOINER}material/")
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Names as code spans, cut short when there are many."""
    return listing(map(code, names), most)
