"""The analysis that the fitted joint implies, beside the planned one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from mice_core.compatibility.departures import departures
from mice_core.compatibility.derivation import derive
from mice_core.compatibility.fitted import FittedJoint
from mice_core.compatibility.simulation import simulate
from mice_core.formula import AnalysisModel, Expression, Term, Values
from mice_core.inference import fit_analysis
from mice_core.joint.parts import RESPONSE

NEGLIGIBLE, LARGE = 0.1, 0.2  # departures, in the units of `Implied.unit`
_UNITS = {"linear": "residual SDs", "logistic": "log odds", "poisson": "log rate", "cox": "log hazard"}


@dataclass(frozen=True, eq=False)
class Implied:
    method: Literal["derived", "simulated"]
    coefficients: pd.DataFrame  # by term: planned (its fit to one pilot imputation), implied
    variance: float | None  # of a linear analysis's errors
    departures: pd.DataFrame  # term, size, error, chance: what the planned form lacks, the largest first
    unit: str
    rows: int  # simulated
    richer: list[str]  # terms in the covariates that the outcome's model has beyond the planned ones

    @property
    def largest(self) -> float:
        return float(self.departures["size"].to_numpy(float).max(initial=0))

    @property
    def at_most(self) -> float:
        """The largest departure that the simulation cannot rule out."""
        return float((self.departures["size"] + 2 * self.departures["error"]).to_numpy(float).max(initial=0))

    @property
    def clear(self) -> pd.DataFrame:
        """The departures that are large, and beyond the noise of the data that the joint was fitted to."""
        return self.departures[self.departures["size"] > np.maximum(self.departures["chance"], LARGE)]

    @property
    def mean(self) -> str:
        """The implied linear predictor, as in `2 + 4 x`."""
        parts = [
            f"{'−' if value < 0 else '+'} {float(f'{abs(value):.3g}'):g}" + f" {term}" * (term != "Intercept")
            for term, value in self.coefficients["implied"].items()
        ]
        return " ".join(parts).removeprefix("+ ")


def implied(fitted: FittedJoint) -> Implied:
    layout = fitted.layout
    assert layout.analysis
    # The joint knows nothing of sampling weights, so both fits go without.
    analysis = replace(layout.analysis, weights=None, response=Expression("column", RESPONSE))
    simulated = simulate(fitted, np.random.default_rng(0))
    simulated[RESPONSE] = np.where(np.isfinite(simulated[RESPONSE]), simulated[RESPONSE], np.nan)
    richer = _richer_terms(fitted)
    found = departures(layout, simulated, richer)
    # A complete variable has no model, so only the simulation can tell whether it too is linear in the rest.
    derived = derive(fitted) if (found["size"] <= np.maximum(found["chance"], NEGLIGIBLE)).all() else None
    coefficients, variance = derived or _fit(analysis, simulated)
    table = pd.DataFrame({"planned": _fit(analysis, fitted.space.values)[0], "implied": coefficients}, analysis.labels)
    method: Literal["derived", "simulated"] = "derived" if derived else "simulated"
    rows, texts = len(simulated[RESPONSE]), [term.text for term in richer]
    return Implied(method, table, variance, found, _UNITS[analysis.family], rows, texts)


def _richer_terms(fitted: FittedJoint) -> list[Term]:
    """With their coefficients at zero, the outcome's model is the planned one: they extend it and cannot conflict."""
    layout = fitted.layout
    assert layout.analysis
    formula, names = layout.analysis.formula, layout.outcomes if layout.is_compatible else []
    planned = {term.text for term in layout.bound(list(formula.predictors))}
    held = {term.text: term for name in names if name in fitted.factors for term in fitted.factors[name].terms}
    return [t for text, t in held.items() if text not in planned and set(t.names) <= set(formula.covariate_names)]


def _fit(analysis: AnalysisModel, values: Values) -> tuple[np.ndarray, float | None]:
    is_defined = ~np.isnan(values[RESPONSE])
    values = {name: values[name][is_defined] for name in (*analysis.names, RESPONSE)}
    coefficients = fit_analysis(analysis, values).coefficients
    if analysis.family != "linear":
        return coefficients, None
    columns = (column for term in analysis.terms for column in term(values))
    return coefficients, float(np.var(values[RESPONSE] - sum(map(np.multiply, coefficients[1:], columns))))
