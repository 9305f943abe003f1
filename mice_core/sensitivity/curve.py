"""Estimates as a function of δ, and where their conclusion tips."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mice_core.errors import InputError, did_you_mean
from mice_core.plan import Sensitivity
from mice_core.words import listing, short

_NUMBERS = ["delta", "shift", "estimate", "std_error", "ci_low", "ci_high", "p_value", "mc_error"]


@dataclass(frozen=True)
class TippingPoint:
    delta: float
    shift: float  # the mean change in the imputed values, in the variable's own units
    becomes: int  # the interval's side beyond it: 1 above no effect, -1 below, 0 across


@dataclass(frozen=True, eq=False)
class Curve:
    variable: str
    where: str | None
    term: str  # the estimate that is followed
    estimates: pd.DataFrame  # a row for each δ and term, with the mean `shift` that δ brought about
    scale: str  # of δ
    unit: str  # of the shift; empty for the variable's own
    ratio_name: str | None  # what the exponential of a coefficient is called
    cells: int  # how many were shifted
    sd: float  # of the observed values, in the shift's unit
    run: str  # the digest of the imputations that it departs from

    @property
    def deltas(self) -> tuple[float, ...]:
        return tuple(self.estimates["delta"].unique().tolist())

    @property
    def terms(self) -> list[str]:
        return self.estimates["term"].unique().tolist()

    @property
    def table(self) -> pd.DataFrame:
        """The followed estimate, a row for each δ."""
        return self.estimates[self.estimates["term"] == self.term].set_index("delta")[_NUMBERS[1:]]

    @property
    def is_effect(self) -> bool:
        """Whether zero means no effect, as it does not for a mean or an intercept."""
        return self.term != "Intercept" and bool(self.table["p_value"].notna().all())

    @property
    def is_ratio(self) -> bool:
        return self.is_effect and self.ratio_name is not None

    def following(self, term: str) -> Curve:
        if term not in self.terms:
            raise InputError(f"The sensitivity analysis has no term '{term}'.{did_you_mean(term, self.terms)}")
        return replace(self, term=term)

    def answers(self, asked: Sensitivity) -> bool:
        has_deltas = asked.deltas is None or {0.0, *asked.deltas} == set(self.deltas)
        return (asked.variable, asked.where) == (self.variable, self.where) and has_deltas

    @property
    def sides(self) -> pd.Series:
        """For each δ, 1 if the interval lies above no effect, -1 if below, and 0 if across."""
        return (self.table["ci_low"] > 0).astype(int) - (self.table["ci_high"] < 0)

    @property
    def tipping_points(self) -> list[TippingPoint]:
        """The first change of conclusion on each side of δ = 0, nearest first, interpolated between two runs."""
        table, sides, found = self.table, self.sides, []
        for outward in (table.loc[:0.0].iloc[::-1], table.loc[0.0:]) if self.is_effect else ():
            changed = np.flatnonzero(sides[outward.index] != sides[0.0])
            if changed.size:
                pair = outward.iloc[changed[0] - 1 : changed[0] + 1].reset_index()
                before, after = sides[pair["delta"]]
                limit = pair["ci_low" if (before or after) > 0 else "ci_high"]
                weights = np.abs(limit.to_numpy()[::-1]) / limit.abs().sum()
                delta, shift = weights @ pair[["delta", "shift"]].to_numpy()
                found.append(TippingPoint(float(delta), float(shift), 0 if before else int(after)))
        return sorted(found, key=lambda point: abs(point.shift))

    @property
    def others(self) -> list[Curve]:
        """The analysis's other effects, whose conclusions may tip although this one's does not."""
        return [other for term in self.terms if term != self.term and (other := self.following(term)).is_effect]

    @property
    def elsewhere(self) -> str:
        """In a sentence, or nothing if there is no other effect."""
        others = self.others
        if tipping := [other.term for other in others if other.tipping_points]:
            return f"Among the other estimates, the conclusion changes for {listing(tipping, len(tipping))}."
        return "No other estimate's conclusion changes." if others else ""

    def shift_in_words(self, shift: float) -> str:
        amount = " ".join(filter(None, [short(abs(shift)), self.unit]))
        return "no different" if shift == 0 else f"{amount} {'higher' if shift > 0 else 'lower'}"

    @property
    def subject(self) -> str:
        return f"the missing values of {self.variable}" + (f" where {self.where}" if self.where else "")

    @property
    def reach(self) -> str:
        return " to ".join(map(self.shift_in_words, self.table["shift"].iloc[[0, -1]]))

    @property
    def severity(self) -> str:
        holds_for_all = self.is_effect and not any(other.tipping_points for other in self.others)
        return "caution" if self.tipping_points else "fine" if holds_for_all else "note"

    @property
    def yardstick(self) -> str:
        """Something to judge a shift against."""
        if self.unit:
            return f"Shifts are in {self.unit}."
        return f"For comparison, its observed values have a standard deviation of {short(self.sd)}."

    @property
    def verdict(self) -> str:
        """The outcome in two or three plain sentences."""
        table, null = self.table, "1" if self.is_ratio else "0"
        estimates = np.exp(table["estimate"]) if self.is_ratio else table["estimate"]
        moves = (
            f"With {self.subject} from {self.reach} on average than imputed, the "
            f"{self.ratio_name if self.is_ratio else 'estimate'} for {self.term} runs from "
            f"{short(estimates.min(), 3)} to {short(estimates.max(), 3)} (main result {short(estimates[0.0], 3)})."
        )
        if not self.is_effect:
            return moves
        side = {1: f"lies above {null}", -1: f"lies below {null}", 0: f"includes {null}"}
        if not (points := self.tipping_points):
            always = f"its 95% interval always {side[self.sides[0.0]]}"
            return f"No tipping point for {self.term} in the range tried: {always}. {moves}"
        tips = ", or ".join(
            f"{side[point.becomes]} once they are about {self.shift_in_words(point.shift)} (δ = {short(point.delta)})"
            for point in points
        )
        main = table.loc[0.0]
        is_close = min(abs(main["ci_low"]), abs(main["ci_high"])) < 2 * main["mc_error"]
        opening = (
            "The main result is borderline, so another seed could tip it too." if is_close else "The conclusion tips."
        )
        return (
            f"{opening} The 95% interval for {self.term} {side[self.sides[0.0]]} if {self.subject} are "
            f"as imputed, but {tips}. {moves.replace(self.subject, 'them', 1)}"
        )

    def to_dict(self) -> dict[str, Any]:
        estimates = self.estimates.astype(object).where(self.estimates.notna(), None)
        return vars(self) | {"estimates": estimates.to_dict("list")}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Curve:
        estimates = pd.DataFrame(content["estimates"]).astype(dict.fromkeys(_NUMBERS, float))
        return cls(**content | {"estimates": estimates}).following(content["term"])
