"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mice_core.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str], is_private: bool = False) -> Iterator[IO[bytes]]:
    """Afterwards `path` holds all that was written, or what it held before. A new private file is its owner's alone."""
    path = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
            partial = Path(folder, "partial")
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if is_private or path.exists():
                partial.chmod(path.stat().st_mode if path.exists() else 0o600)
            partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror or error}.") from None


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
