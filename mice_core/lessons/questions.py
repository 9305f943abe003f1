"""Questions that mark themselves, with a hint for each usual wrong answer."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mice_core.arrays import Generator


class Mark(NamedTuple):
    is_right: bool
    remark: str  # the worked solution if right, otherwise a hint


@dataclass(frozen=True)
class Pick:
    prompt: str
    right: str
    solution: str
    hints: Mapping[str, str]  # by wrong option

    @property
    def options(self) -> list[str]:
        """In an order that is the same for everyone and gives nothing away."""
        return sorted([self.right, *self.hints], key=lambda option: zlib.crc32((option + self.prompt).encode()))

    def mark(self, answer: str) -> Mark:
        return Mark(True, self.solution) if answer == self.right else Mark(False, self.hints[answer])


@dataclass(frozen=True)
class Calculation:
    prompt: str
    right: float
    solution: str
    hints: Mapping[float, str]  # by the number that a usual slip gives
    nudge: str  # for any other wrong number

    def mark(self, answer: float) -> Mark:
        if _rounds_to(self.right, answer):
            return Mark(True, self.solution)
        slip = min(self.hints, key=lambda slip: abs(slip - answer))
        return Mark(False, self.hints[slip] if _rounds_to(slip, answer) else self.nudge)


def _rounds_to(exact: float, answer: float) -> bool:
    """Two decimals are enough, and so is half a per cent."""
    return abs(answer - exact) <= max(0.0051, 0.005 * abs(exact))


Question = Pick | Calculation


@dataclass(frozen=True)
class Exercise:
    """A question with a standard form, and as many other forms as a learner asks for."""

    pose: Callable[..., Question]  # its defaults give the standard form
    vary: Callable[[Generator], Mapping[str, object]] | None = None  # other arguments for `pose`

    @classmethod
    def fixed(cls, question: Question) -> Exercise:
        return cls(lambda: question)

    def question(self, variant: int = 0) -> Question:
        """Variant 0 is the standard form. No variant repeats the one before it."""
        question = self.pose()
        rng = np.random.default_rng(0)
        while variant and self.vary:
            previous, question = question, self.pose(**self.vary(rng))
            variant -= question.prompt != previous.prompt
        return question
