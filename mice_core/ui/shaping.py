"""The Shape page's charts of one variable."""

from __future__ import annotations

from functools import cache

from mice_core.charts import histograms, residuals
from mice_core.charts.vega import Spec
from mice_core.shape import Shape, level_shares, marginal, reading
from mice_core.shape.residuals import quantiles

_TITLE = {"fontSize": 15, "fontWeight": 600, "offset": 8}


class Panels:
    """Each is drawn once, and those that the page opens on at once. A `label` names one of the shape's pictures."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.read = shape, reading(shape)
        self.overall, self.along = cache(self._overall), cache(self._along)
        self.overall(self.read.best)
        for predictor in (None, *self.read.predictors[:1]):
            self.along(self.read.best, predictor)

    def _overall(self, label: str | None) -> dict[str, Spec]:
        shape, layout, name = self.shape, self.shape.layout, self.shape.name
        if levels := shape.column.levels:
            observed = histograms.levels(level_shares(layout.values[name][layout.seen(name)], levels), name)
        else:
            observed = histograms.histogram(marginal(layout, name), name)
        panels = {"Observed values": observed}
        if label is None:
            return _titled(panels)
        picture = shape.pictures[label]
        if picture.histogram is not None and (shape.masses or picture.is_rescaled):
            bars = histograms.histogram(picture.histogram, f"{name} ({label})" if picture.is_rescaled else name)
            panels["Without the point mass" if shape.masses else "On this scale"] = bars
        return _titled(panels | {"Q-Q plot of residuals": residuals.qq(quantiles(picture.residuals))})

    def _along(self, label: str | None, predictor: str | None) -> dict[str, Spec]:
        """Without a predictor, along the prediction."""
        shape, panels = self.shape, {}
        if label is not None:
            picture, axis = shape.pictures[label], predictor or f"Predicted {shape.name}"
            subject, trend = "the predictor" if predictor else "the prediction", shape.trend(picture, predictor)
            panels = {
                f"Residuals against {subject}": residuals.residual_trend(trend, shape.points(picture, predictor), axis),
                f"Spread against {subject}": residuals.spread_trend(trend, axis),
            }
        if predictor and shape.outcomes:
            title = "Share that is" if shape.column.levels else "Share at"
            for outcome, frame in shape.shares(predictor).groupby("outcome", sort=False):
                panels[f"{title} {outcome}"] = residuals.shares(frame, predictor)
        return _titled(panels)


def _titled(panels: dict[str, Spec]) -> dict[str, Spec]:
    """Within the chart, which is quicker to draw than a heading above it, and is saved with it."""
    return {
        title: spec | {"title": {"text": title} | _TITLE, "height": spec["height"] + 25}
        for title, spec in panels.items()
    }
