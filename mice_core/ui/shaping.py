"""The Shape page's charts of one variable."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from mice_core.charts import histograms, residuals
from mice_core.charts.vega import Spec
from mice_core.shape import Shape, level_shares, marginal, reading
from mice_core.shape.residuals import quantiles
from mice_core.ui.text import code


class Panel(NamedTuple):
    title: str  # Markdown
    spec: Spec
    file: str


class Panels:
    """Each is drawn once, and those that the page opens on at once. A `label` names one of the shape's pictures."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.read = shape, reading(shape)
        self.overall, self.along = cache(self._overall), cache(self._along)
        self.overall(self.read.best)
        for predictor in (None, *self.read.predictors[:1]):
            self.along(self.read.best, predictor)

    def _overall(self, label: str | None) -> list[Panel]:
        shape, layout, name = self.shape, self.shape.layout, self.shape.name
        if levels := shape.column.levels:
            observed = histograms.levels(level_shares(layout.values[name][layout.seen(name)], levels), name)
        else:
            observed = histograms.histogram(marginal(layout, name), name)
        panels = [Panel("Observed values", observed, "observed values")]
        if label is None:
            return panels
        picture = shape.pictures[label]
        if picture.histogram is not None and (shape.masses or picture.is_rescaled):
            bars = histograms.histogram(picture.histogram, f"{name} ({label})" if picture.is_rescaled else name)
            panels.append(Panel("Without the point mass" if shape.masses else "On this scale", bars, "on this scale"))
        return [*panels, Panel("Q-Q plot of residuals", residuals.qq(quantiles(picture.residuals)), "q-q plot")]

    def _along(self, label: str | None, predictor: str | None) -> list[Panel]:
        """Without a predictor, along the prediction."""
        shape, panels = self.shape, []
        if label is not None:
            picture, axis = shape.pictures[label], predictor or f"Predicted {shape.name}"
            subject, trend = "the predictor" if predictor else "the prediction", shape.trend(picture, predictor)
            drawn = {
                f"Residuals against {subject}": residuals.residual_trend(trend, shape.points(picture, predictor), axis),
                f"Spread against {subject}": residuals.spread_trend(trend, axis),
            }
            panels += [Panel(title, spec, title.lower()) for title, spec in drawn.items()]
        if predictor and shape.outcomes:
            title = "Share that is" if shape.column.levels else "Share at"
            for number, (outcome, frame) in enumerate(shape.shares(predictor).groupby("outcome", sort=False), 1):
                panels.append(Panel(f"{title} {code(outcome)}", residuals.shares(frame, predictor), f"share {number}"))
        return panels
