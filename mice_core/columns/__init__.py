"""A table's columns as numbers that models can use, and back again."""

from mice_core.columns.column import CATEGORICAL, Column, Columns
from mice_core.columns.encode import MAX_LEVELS, encode

__all__ = ["CATEGORICAL", "MAX_LEVELS", "Column", "Columns", "encode"]
