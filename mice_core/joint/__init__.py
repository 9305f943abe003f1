"""The joint model that a table and a plan describe, compiled to arrays for the sampler."""

from mice_core.joint.build import compile_joint
from mice_core.joint.layout import Layout
from mice_core.joint.parts import Factor, Joint, Shift, Step
from mice_core.joint.variables import default_model, model_for, model_of, support_of

__all__ = [
    "Factor",
    "Joint",
    "Layout",
    "Shift",
    "Step",
    "compile_joint",
    "default_model",
    "model_for",
    "model_of",
    "support_of",
]
