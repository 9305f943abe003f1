"""What one variable looks like: where its values lie, and how they scatter around their predictors."""

from mice_core.shape.histogram import Bins, bars_of_draws, level_shares, marginal, masses_of
from mice_core.shape.pictures import Picture, Shape
from mice_core.shape.reading import Reading, reading

__all__ = ["Bins", "Picture", "Reading", "Shape", "bars_of_draws", "level_shares", "marginal", "masses_of", "reading"]
