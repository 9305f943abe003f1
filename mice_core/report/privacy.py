"""What is safe to send: nothing that rests on fewer than five people, in numbers or in words."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np

from mice_core.arrays import Array
from mice_core.checks.groups import FEWEST_SHOWN
from mice_core.formula import AnalysisModel
from mice_core.result import Result

FEWEST = FEWEST_SHOWN
_OUTERMOST = 8  # distinct values at each end, as the true extreme may lie behind several codes for missing
WITHHELD = "[withheld]"
_NUMBER = re.compile(r"(?<![\w.*])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?(?![\w%]|\.\d)")
_SMALL_COUNT = re.compile(r"(?<![\w.,])[1-4] ((?:observed )?(?:row|gap|value)|missing|of its rows|(?:is|are)\b)s?")


def count(number: int, of: int | None = None) -> str:
    """A count of people, with its share."""
    if 0 < number < FEWEST:
        return f"fewer than {FEWEST}"
    return f"{number:,}" + (f" ({number / of:.1%})" if of and number else "")


def tail_share(size: int) -> float:
    """One in a hundred, or as much more as leaves five values beyond the percentile."""
    return max(0.01, np.ceil(100 * FEWEST / size) / 100)


class Privacy:
    def __init__(self, result: Result) -> None:
        self.result, self.layout = result, result.layout
        self._tails: dict[str, Array] = {}

    @cached_property
    def rare_levels(self) -> dict[str, list[str]]:
        counts = {
            name: np.bincount(column.observed.astype(int), minlength=len(column.levels))
            for name, column in self.layout.columns.items()
            if column.levels
        }
        return {
            name: [str(level) for level, n in zip(self.layout.columns[name].levels, seen) if 0 < n < FEWEST]
            for name, seen in counts.items()
        }

    def text(self, text: str, *about: str | None) -> str:
        """Without rare levels, small counts, or a number that is one person's extreme in the columns `about`."""
        for name, levels in self.rare_levels.items():
            for level in levels if name in text or name in about else ():
                written = "|".join(map(re.escape, (level, level.replace("'", "''"))))
                text = re.sub(rf"""(['"\[]|\[T\.|= |such as )(?:{written})(?!\w|\.\d)""", rf"\1{WITHHELD}", text)
        text = _SMALL_COUNT.sub(_vague, text)
        text = re.sub(rf"(fewer than {FEWEST} [^.,(]*) \([\d.]+%\)", r"\1", text)
        tails = np.concatenate([np.empty(0), *(self._tail(name) for name in about if name in self.layout.columns)])

        def hidden(match: re.Match[str]) -> str:
            value = float(match[0].replace(",", ""))
            is_own = np.isclose(tails, value, rtol=0.005, atol=0).any() and not self._is_public(value, about)
            return WITHHELD if is_own and not text[: match.start()].endswith("fewer than ") else match[0]

        return _NUMBER.sub(hidden, text) if tails.size else text

    def _tail(self, name: str) -> Array:
        """The outermost observed and imputed values, and the limits of censored ones."""
        if name not in self._tails:
            column, imputed = self.layout.columns[name], self.result.imputed(name)[1]
            if column.levels:
                found = [float(level) for level in self.rare_levels[name] if _NUMBER.fullmatch(level)]
            else:
                distinct, limits = (
                    np.unique(column.observed),
                    np.unique(() if column.censored is None else column.censored),
                )
                ends = [np.nanmin(imputed), np.nanmax(imputed)] if np.isfinite(imputed).any() else []
                found = [*distinct[:_OUTERMOST], *distinct[-_OUTERMOST:], *ends, *limits]
            self._tails[name] = np.array(found, float)
        return self._tails[name]

    def _is_public(self, value: float, about: tuple[str | None, ...]) -> bool:
        """Zero, a value that five people share, or a round bound that the analyst stated."""
        for name in (name for name in self.layout.columns if name in about):
            column, variable = self.layout.columns[name], self.layout.plan.variable(name)
            stated = [getattr(variable, key) for key in ("lower", "upper") if key not in (variable.assumed or ())]
            held = column.values if column.censored is None else np.append(column.values, column.censored)
            is_shared = not column.levels and np.isclose(held, value, rtol=1e-3, atol=0).sum() >= FEWEST
            is_ceiling = value == variable.upper and value in (1, 10, 100)
            if is_shared or is_ceiling or (value in stated and value == float(f"{value:.2g}")):
                return True
        return value == 0

    def level_groups(self, name: str) -> list[list[int]]:
        """Positions of a category's levels, the rare ones merged into a last group of at least five."""
        column = self.layout.columns[name]
        counts = np.bincount(column.observed.astype(int), minlength=len(column.levels))
        merged: list[int] = []
        for position in np.argsort(counts, kind="stable").tolist():
            if counts[position] and (counts[position] < FEWEST or 0 < counts[merged].sum() < FEWEST):
                merged.append(position)
        return [[position] for position in range(len(counts)) if position not in merged] + [merged] * bool(merged)

    @np.errstate(all="ignore")
    def thin_terms(self, analysis: AnalysisModel, complete_cases: bool = False) -> set[str]:
        """Coefficients that would give away the outcomes of fewer than five people."""
        values = self.layout.values
        has_outcome = ~np.isnan(analysis.response(values))
        for name in analysis.names if complete_cases else ():
            has_outcome &= ~np.isnan(values[name])
        thin = set()
        for term in analysis.terms:
            columns = np.array(term(values))
            columns = columns[:, has_outcome & np.isfinite(columns).all(axis=0)]
            thin |= {label for label, column in zip(term.labels, columns) if np.count_nonzero(column) < FEWEST}
            grouping = [name for name in term.names if self.layout.columns[name].levels]
            if grouping or term.is_indicator or np.isin(columns, (0, 1)).all():
                # A small reference group shows through every contrast with it.
                is_reference = ~columns.any(axis=0)
                if 0 < is_reference.sum() < FEWEST or (
                    len(grouping) > 1 and self._has_small_cell(grouping, has_outcome)
                ):
                    thin |= {"Intercept", *term.labels}
                    thin |= {
                        label
                        for other in analysis.terms
                        if set(other.names) <= set(term.names)
                        for label in other.labels
                    }
        return thin if has_outcome.sum() >= len(analysis.labels) + FEWEST else set(analysis.labels)

    def _has_small_cell(self, names: list[str], rows: Array) -> bool:
        cells = np.array([self.layout.values[name][rows] for name in names])
        return bool(
            np.unique(cells[:, np.isfinite(cells).all(axis=0)], axis=1, return_counts=True)[1].min(initial=FEWEST)
            < FEWEST
        )


def _vague(match: re.Match[str]) -> str:
    noun = {"is": "are"}.get(match[1], match[1])
    return f"fewer than {FEWEST} {noun}{'s' * noun.endswith(('row', 'gap', 'value'))}"
