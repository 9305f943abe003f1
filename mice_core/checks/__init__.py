"""What a finished run shows about its own models."""

from mice_core.checks.gather import check
from mice_core.checks.run import Run

__all__ = ["Run", "check"]
