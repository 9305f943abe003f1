"""What a lesson is made of. One page shows them all."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mice_core.charts.vega import Spec
from mice_core.lessons.questions import Exercise, Pick


@dataclass(frozen=True)
class Slider:
    label: str
    start: float
    low: float
    high: float
    step: float

    @property
    def ends(self) -> tuple[float, ...]:
        return self.low, self.high


@dataclass(frozen=True)
class Switch:
    label: str
    ends: tuple[str, ...]  # its options

    @property
    def start(self) -> str:
        return self.ends[0]


class Outcome(NamedTuple):
    """What one setting of the controls gives."""

    charts: tuple[Spec, ...]  # shown side by side
    figures: Mapping[str, str]
    working: str  # the arithmetic behind the figures, or their reading


@dataclass(frozen=True)
class Lesson:
    title: str
    setting: str
    prediction: Pick
    controls: Mapping[str, Slider | Switch]  # by the name of `play`'s argument
    play: Callable[..., Outcome]
    explanation: str
    terms: tuple[str, ...]  # keys of the glossary
    exercises: tuple[Exercise, ...]

    def outcome(self, **moved: float | str) -> Outcome:
        return self.play(**{name: control.start for name, control in self.controls.items()} | moved)
