"""A piece of work as one value, and the file that stores it."""

from mice_core.study.archive import is_study
from mice_core.study.comments import Comment
from mice_core.study.study import Settings, Study

__all__ = ["Comment", "Settings", "Study", "is_study"]
