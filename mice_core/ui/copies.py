"""Working copies: on the user's own machine, each study is saved as it changes, where only that user can read it."""

from __future__ import annotations

import os
import re
import shutil
import threading
import time
from pathlib import Path

from platformdirs import user_data_path

from mice_core.environment import FOLDER
from mice_core.errors import InputError
from mice_core.study import Study

_MOST_KEPT = 5  # of one name; work on other data is never pushed out
_PAUSE = 0.5  # seconds, so that a burst of changes is saved once
_writing = threading.Lock()


def folder() -> Path:
    return Path(os.environ.get(FOLDER) or user_data_path("mice-workbench", appauthor=False)) / "working-copies"


def kept() -> list[Path]:
    """The latest first."""
    return sorted(folder().glob("*.mice"), key=lambda path: path.stat().st_mtime_ns, reverse=True)


def delete_all() -> None:
    with _writing:
        if folder().exists():
            shutil.rmtree(folder())


class WorkingCopy:
    """One study's file. Saving happens in the background, so that no page waits for it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.failure: str | None = None
        self._unsaved: list[Study] = []

    def save(self, study: Study) -> None:
        self._unsaved[:] = [study]
        threading.Timer(_PAUSE, self.flush).start()

    def flush(self) -> None:
        with _writing:
            if not self._unsaved:
                return
            try:
                self._write(self._unsaved.pop())
                self.failure = None
            except (OSError, InputError) as error:
                self.failure = str(error)

    def _write(self, study: Study) -> None:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().chmod(0o700)
        self.path = self.path or _unused_path(study.name)
        study.save(self.path)
        for old in [path for path in kept() if path.name.startswith(f"{_stem(study.name)} ")][_MOST_KEPT:]:
            old.unlink()


def _stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", Path(name).stem)[:50]


def _unused_path(name: str) -> Path:
    stem = _stem(name) + time.strftime(" %Y-%m-%d %H.%M")
    path, number = folder() / f"{stem}.mice", 1
    while path.exists():
        path = folder() / f"{stem} ({(number := number + 1)}).mice"
    return path
