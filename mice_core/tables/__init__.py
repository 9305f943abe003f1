"""Files in and out."""

from mice_core.tables.export import FORMATS, Format, write_completed
from mice_core.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from mice_core.tables.read import EXTENSIONS, READERS, read_file, read_table
from mice_core.tables.reading import Options, Reading
from mice_core.tables.reshape import to_wide
from mice_core.tables.writers import to_csv_bytes

__all__ = [
    "EXTENSIONS",
    "FORMATS",
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "READERS",
    "Format",
    "Options",
    "Reading",
    "read_file",
    "read_table",
    "to_csv_bytes",
    "to_wide",
    "write_completed",
]
