"""A table's columns as numbers that models can use, and back again."""

from mice_core.columns.column import CATEGORICAL, Column, Columns
from mice_core.columns.encode import MANY_LEVELS, MAX_LEVELS, encode

__all__ = ["CATEGORICAL", "MANY_LEVELS", "MAX_LEVELS", "Column", "Columns", "encode"]
