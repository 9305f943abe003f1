"""The pictures in plain words. A fault is named only if it is both sizeable and beyond chance."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mice_core.arrays import Array
from mice_core.shape.pictures import IN_USE, Picture, Shape
from mice_core.shape.residuals import Departure, Groups, distance_from_normal, moment
from mice_core.words import listing

FEWEST = 30  # observed values from which a shape can be read
_ERRORS = 3.0  # standard errors
_P_VALUE = 0.002  # over all the predictors looked at
_SKEWED, _HEAVY, _LIGHT = 0.4, 1.5, -0.7  # skewness and excess kurtosis
_BENT = 0.12  # the mean's drift, in residual standard deviations
_UNEVEN = 0.1  # the absolute residual's drift, around a mean of 0.8
_MISSED = 0.03  # a share's drift
_IMPOSSIBLE = 0.005


@dataclass(frozen=True)
class Faults:
    """What keeps one picture's residuals from being standard normal everywhere."""

    shape: str | None
    spread: str | None
    impossible: str | None
    drifts: tuple[str, ...]  # predictors along which the mean moves, the strongest first
    widens: tuple[str, ...]  # the same for the spread

    @classmethod
    def of(cls, shape: Shape, picture: Picture) -> Faults:
        z = picture.residuals
        sizes = np.minimum(np.abs(z - np.median(z)), 4)
        groups = shape.groups(picture.rows)
        drifts, widens = _clear(Departure.each(z, groups), _BENT), _clear(Departure.each(sizes, groups), _UNEVEN)
        by_prediction, spread = Groups.of(picture.predicted), None
        if _clear(Departure.each(sizes, {"": by_prediction}), _UNEVEN):
            first, *_, last = typical = by_prediction.mean(sizes)
            is_steady = abs(last - first) > 0.6 * np.ptp(typical)
            spread = (
                f"spread {('grows' if last > first else 'shrinks') if is_steady else 'changes'} with the prediction"
            )
        elif widens:
            spread = f"spread changes with {widens[0]}"
        impossible = f"{picture.impossible:.1%} of draws impossible" if picture.impossible > _IMPOSSIBLE else None
        return cls(outline(z), spread, impossible, drifts, widens)

    @property
    def of_family(self) -> list[str]:
        """Those that another scale or model may cure. A drifting mean calls for other terms instead."""
        return [fault for fault in (self.shape, self.spread, self.impossible) if fault]

    def __str__(self) -> str:
        drift = [f"mean drifts with {listing(self.drifts)}"] if self.drifts else []
        return "; ".join([*self.of_family, *drift]) or "bell-shaped, with even spread"


@dataclass(frozen=True)
class Reading:
    verdict: str
    remarks: tuple[str, ...]
    faults: dict[str, Faults]  # by picture
    best: str | None  # the picture to open on
    predictors: tuple[str, ...]  # the most telling first


def outline(values: Array) -> str | None:
    """How the values depart from a bell, if clearly."""
    skewness, excess, error = moment(values, 3), moment(values, 4) - 3, math.sqrt(6 / len(values))
    if abs(skewness) > max(_SKEWED, _ERRORS * error):
        return f"{'strongly ' * (abs(skewness) > 1.5)}{'right' if skewness > 0 else 'left'}-skewed"
    if excess > max(_HEAVY, 3 * _ERRORS * error):  # in small samples, kurtosis has a long upper tail of its own
        return "heavy-tailed"
    return "flat, with short tails" if excess < min(_LIGHT, -2 * _ERRORS * error) else None


def histogram_in_words(shape: Shape) -> str:
    observed = shape.column.values[shape.layout.seen(shape.name)]
    if levels := shape.column.levels:
        counts = np.bincount(observed.astype(int), minlength=len(levels))
        return f"{len(levels)} levels, the rarest seen {counts.min():,} time{'s' * int(counts.min() != 1)}"
    masses = shape.masses
    parts = [f"{np.mean(observed == mass):.0%} at {mass:g}" for mass in masses]
    if (rest := observed[~np.isin(observed, masses)]).size >= FEWEST:
        parts.append(f"{'the rest ' * bool(masses)}{outline(rest) or 'roughly symmetric'}")
    return ", ".join(parts) or "too few values to say"


def missed_shares(shape: Shape) -> tuple[str, ...]:
    """Predictors along which the model in use misjudges how often an outcome occurs, the worst first."""
    if not shape.outcomes:
        return ()
    rows, drawn = shape.drawn
    errors = [(shape.y[rows] == value) - (drawn == value).mean(axis=0) for value in shape.outcomes.values()]
    departures, worst = [Departure.each(error, shape.groups(rows)) for error in errors], {}
    for other in shape.predictors:
        found = min((each[other] for each in departures), key=lambda departure: departure.p_value)
        worst[other] = Departure(found.size, found.p_value * len(errors))
    return _clear(worst, _MISSED)


def at_a_glance(shape: Shape) -> dict[str, str]:
    """A row of the overview, from two pictures only: histogram, plain, in_use (empty if nothing is wrong)."""
    if shape.is_known.sum() < FEWEST:
        return {"histogram": histogram_in_words(shape), "plain": "too few values to say", "in_use": ""}
    plain, in_use = shape.first, None if shape.column.levels else shape.picture(IN_USE)
    faults = Faults.of(shape, in_use) if in_use else None
    wrong = [str(faults)] if faults and (faults.of_family or faults.drifts) else []
    if missed := missed_shares(shape):
        wrong.append(f"shares missed along {listing(missed)}")
    return {
        "histogram": histogram_in_words(shape),
        "plain": str(Faults.of(shape, plain)) if plain else "",
        "in_use": "; ".join(wrong),
    }


def reading(shape: Shape) -> Reading:
    pictures = {} if shape.column.levels else shape.pictures
    if (count := int(shape.is_known.sum())) < FEWEST:
        verdict = f"With {count} observed values the pictures cannot tell one shape from another: go by the support."
        return Reading(verdict, (), {}, next(iter(pictures), None), tuple(shape.predictors))
    faults = {label: Faults.of(shape, picture) for label, picture in pictures.items()}
    scales = {label: found for label, found in faults.items() if label != IN_USE}
    best = _best(pictures, scales) if scales else next(iter(faults), None)
    missed, in_use, remarks = missed_shares(shape), faults.get(IN_USE), []
    verdict = f"{shape.name}: {histogram_in_words(shape)}. " + _verdict(shape, scales, best, bool(missed))
    if shape.masses:
        remarks.append("No scale smooths out a point mass. It needs a chance of its own, as in a two-part model.")
    if in_use:
        left = in_use if in_use.of_family or in_use.drifts else "no clear pattern is left"
        remarks.append(f"Under its model, {shape.step.own.model.label}: {left}.")
    drifts = in_use.drifts if in_use else faults[best].drifts if best else ()
    if curved := [other for other in drifts if other in shape.terms]:
        remarks.append(f"The mean bends along {listing(curved)}. That calls for a curved term, not for another scale.")
    if omitted := [other for other in (*drifts, *missed) if other not in shape.terms]:
        remarks.append(f"The model leaves out {listing(dict.fromkeys(omitted))}, which would help to predict it.")
    if missed:
        remarks.append(f"The model misjudges the shares along {listing(missed)}.")
    telling = [*drifts, *missed, *(faults[best].widens if best else ())]
    with np.errstate(all="ignore"):
        y, values = shape.y[shape.is_known], shape.space.values
        strength = {o: np.nan_to_num(abs(np.corrcoef(values[o][shape.is_known], y)[0, 1])) for o in shape.predictors}
    ordered = dict.fromkeys([*telling, *sorted(strength, key=strength.__getitem__, reverse=True)])
    return Reading(verdict, tuple(remarks), faults, best, tuple(ordered))


def _best(pictures: dict[str, Picture], scales: dict[str, Faults]) -> str:
    """The plainest scale if it has no fault. Else, of those with the fewest, the first that is about the closest."""
    fewest = min(len(found.of_family) for found in scales.values())
    tied = [label for label, found in scales.items() if len(found.of_family) == fewest]
    if not fewest and tied[0] == next(iter(scales)):
        return tied[0]
    distances = {label: distance_from_normal(pictures[label].residuals) for label in tied}
    return next(label for label in tied if distances[label] <= 1.2 * min(distances.values()) + 0.5)


def _verdict(shape: Shape, scales: dict[str, Faults], best: str | None, misses_shares: bool) -> str:
    if shape.column.levels:
        return f"Its model {'does not follow' if misses_shares else 'follows'} their shares along the predictors."
    if not scales or best is None:
        return "No plain model can be fitted to it."
    first, values = next(iter(scales)), "the other values" if shape.masses else "it"
    if not scales[best].of_family:
        suits = f"Given its predictors, the {_phrase(best)} suits {values}"
        return (
            f"{suits}." if best == first else f"{suits}, and the {_phrase(first)} does not ({_family(scales[first])})."
        )
    return (
        f"Given its predictors, no plain model fully suits {values}. "
        f"The {_phrase(best)} comes closest ({_family(scales[best])})."
    )


def _family(faults: Faults) -> str:
    return "; ".join(faults.of_family)


def _phrase(label: str) -> str:
    phrases = {"Cut at the bounds": "normal cut at the bounds", "Box-Cox scale": label, "Poisson": "Poisson model"}
    return phrases.get(label, label.lower())


def _clear(departures: dict[str, Departure], size: float) -> tuple[str, ...]:
    clear = [
        name for name, found in departures.items() if found.size > size and found.p_value * len(departures) < _P_VALUE
    ]
    return tuple(sorted(clear, key=lambda name: -departures[name].size))
