"""Two conditionals share a joint only if they give the same odds ratios (Arnold and Press 1989).

Take a row, a second value a' of one variable and b' of another. Then f(a,b) f(a',b') / f(a,b') f(a',b) can be computed
from f(a | b, ...) alone, or from f(b | a, ...) alone. That needs nothing of a model but its density.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.advice.heldout import some
from mice_core.arrays import Array
from mice_core.compatibility.fitted import FittedJoint
from mice_core.formula import Term
from mice_core.joint import Factor
from mice_core.sampler.workspace import Around

_ROWS = 400
_STEP = 1e-4
CLEAR_DISAGREEMENT = 0.1  # about what one model's ignoring a partial correlation of 0.3 gives


class OddsRatios:
    def __init__(self, fitted: FittedJoint) -> None:
        self.fitted, self.rng = fitted, np.random.default_rng(0)
        self.rows = some(np.arange(fitted.space.size), _ROWS)
        self.block = fitted.space.matrix[:, self.rows]
        self._moves: dict[str, tuple[Around, list[int], Array]] = {}

    def _moved(self, name: str) -> tuple[Around, list[int], Array]:
        """The rows with a second value of `name`, the design columns that this changes, and by how much."""
        if name not in self._moves:
            fitted, values = self.fitted, self.fitted.space.values
            if factor := fitted.factors.get(name):
                distribution = fitted.fit(factor).given(fitted.coefficients(factor) @ self.block)
                second = {factor.key: distribution.sample(self.rng, self.rows.shape)}
            else:
                second = {name: self.rng.permutation(values[name][self.rows])}
            around = Around(values, self.rows, second)
            columns = dict(fitted.changed_columns(name, around))
            change = np.reshape(list(columns.values()), (-1, len(self.rows))) - self.block[list(columns)]
            self._moves[name] = around, list(columns), change
        return self._moves[name]

    def log_ratios(self, factor: Factor, others: list[str], coefficients: Array) -> Array:
        """(others, rows): the log odds ratio between the factor's variable and each other one."""
        shifts = [coefficients[:, columns] @ change for _, columns, change in map(self._moved, others)]
        indices = (coefficients @ self.block)[:, None] + np.stack([0 * coefficients @ self.block, *shifts], axis=1)
        distribution = self.fitted.fit(factor).distribution(indices)
        first, second = self.fitted.space.values[factor.key][self.rows], self._moved(factor.name)[0][factor.key]
        log_odds = distribution.log_density(first) - distribution.log_density(second)
        applies = self.fitted.layout.applies(factor.name)[self.rows] != 0
        return np.where(applies, log_odds[0] - log_odds[1:], np.nan)

    def can_mirror(self, name: str, term: Term) -> bool:
        """Whether a covariate's own model can give every odds ratio with the outcome that `term` can.

        A normal model can for a linear term, a log-normal one for a logarithm, and neither for a square.
        """
        layout, factor = self.fitted.layout, self.fitted.factors[name]
        assert layout.analysis
        if layout.analysis.family == "cox" or len(layout.outcomes) != 1 or not factor.model.has_density:
            return False
        outcome, response = layout.outcomes[0], layout.analysis.response
        stored, (moved, columns, _) = Around(self.fitted.space.values, self.rows, {}), self._moved(outcome)
        wanted = (np.array(term(self._moved(name)[0])) - term(stored)) * (response(moved) - response(stored))
        coefficients, directions = self.fitted.coefficients(factor), []
        at_estimate = self.log_ratios(factor, [outcome], coefficients)[0]
        for index in range(len(coefficients)):
            for column in set(columns) & set(factor.columns):
                nudged = coefficients.copy()
                nudged[index, column] += _STEP
                directions.append((self.log_ratios(factor, [outcome], nudged)[0] - at_estimate) / _STEP)
        both = np.vstack([wanted, *directions])
        both = both[:, np.isfinite(both).all(axis=0)].T
        wanted, reach = both[:, : len(wanted)], both[:, len(wanted) :]
        if not (directions and wanted.any()):
            return False
        left = wanted - reach @ np.linalg.lstsq(reach, wanted, rcond=1e-7)[0]
        return bool((np.linalg.norm(left, axis=0) <= 1e-4 * np.linalg.norm(wanted, axis=0)).all())


def pairs(odds: OddsRatios) -> pd.DataFrame:
    """A row for each two variables of which one is in the other's model, the largest disagreement first.

    `disagreement` is the mean gap between the two models' odds ratios, each turned into a probability.
    """
    fitted, layout = odds.fitted, odds.fitted.layout
    names, factors = fitted.mutual, fitted.factors
    uses = {a: layout.sources(tuple(b for term in factors[a].terms for b in term.names)) for a in names}
    chances = {
        a: dict(zip(names, expit(odds.log_ratios(factors[a], names, fitted.coefficients(factors[a])))))
        for a in names
        if factors[a].model.has_density and len(names) > 1
    }
    seen, rows = {name: layout.seen(name) for name in names}, []
    defined = {name: layout.dependants(name) for name in names}
    for a, b in combinations(names, 2):
        if not (b in uses[a] or a in uses[b]) or a in defined[b] or b in defined[a]:
            continue
        gaps = np.abs(chances[a][b] - chances[b][a]) if a in chances and b in chances else np.empty(0)
        gap = float(np.nanmean(gaps)) if np.isfinite(gaps).any() else np.nan
        # Two estimates of one association differ by chance too.
        noise = max(int(np.sum(seen[a] & seen[b])), 1) ** -0.5
        status = "unknown" if np.isnan(gap) else "conflict" if gap > CLEAR_DISAGREEMENT + noise else "no clear conflict"
        if (a in uses[b]) != (b in uses[a]):
            user, used = (a, b) if b in uses[a] else (b, a)
            why = f"The model of {user} uses {used}, but that of {used} leaves {user} out."
        elif np.isnan(gap):
            why = "A model without a density cannot be compared."
        else:
            why = f"Each uses the other: {factors[a].model.title} and {factors[b].model.title}."
        rows.append((a, b, status, gap, why))
    table = pd.DataFrame(rows, columns=["first", "second", "status", "disagreement", "why"])
    conflicts_first = np.lexsort((-table["disagreement"].to_numpy(float), table["status"] != "conflict"))
    return table.iloc[conflicts_first].reset_index(drop=True)
