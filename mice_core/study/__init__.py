"""A piece of work as one value, and the file that stores it."""

from mice_core.study.study import Settings, Study

__all__ = ["Settings", "Study"]
