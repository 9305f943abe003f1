"""What if the missing values differ from what missing at random predicts?"""

from mice_core.sensitivity.curve import Curve, TippingPoint
from mice_core.sensitivity.shifting import default_deltas, refusal, scale_of, shiftable, trace_curve

__all__ = ["Curve", "TippingPoint", "default_deltas", "refusal", "scale_of", "shiftable", "trace_curve"]
