"""Everyone whom the server knows, by the secret in their browser's cookie."""

from __future__ import annotations

import threading
import time
from collections import Counter
from typing import Any

from mice_core.errors import InputError
from mice_core.study import Study
from mice_core.ui import copies
from mice_core.ui.visitor import Visitor

COOKIE = "mice_workbench"
GRACE = 15 * 60  # seconds for which a host keeps the work of a visitor with no open tab


class Room:
    def __init__(self) -> None:
        self.opening: tuple[Study, dict[str, Any]] | None = None  # what the command line named, with its notes
        self._visitors: dict[str, Visitor] = {}
        self._tabs: Counter[str] = Counter()
        self._left: dict[str, float] = {}
        self._lock = threading.Lock()

    def visitor(self, token: str, is_hosted: bool) -> Visitor:
        with self._lock:
            if token not in self._visitors:
                self._visitors[token] = self._newcomer(is_hosted)
            return self._visitors[token]

    def _newcomer(self, is_hosted: bool) -> Visitor:
        study, notes = self.opening or (None, {})
        if is_hosted:
            return Visitor(study, dict(notes))
        # Other accounts on this machine can reach loopback too, so earlier work goes to the first browser alone.
        newcomer = Visitor(study, dict(notes), copy=copies.WorkingCopy(), is_owner=not self._visitors, works_ahead=True)
        if newcomer.is_owner and study is None and (kept := copies.kept()):
            try:
                newcomer.study, newcomer.copy = Study.load(kept[0]), copies.WorkingCopy(kept[0])
            except InputError as error:
                newcomer.notes["refusal"] = f"The latest working copy could not be opened. {error}"
        return newcomer

    def tab_opened(self, token: str) -> None:
        self._tabs[token] += 1
        self._left.pop(token, None)

    def tab_closed(self, token: str) -> None:
        self._tabs[token] -= 1
        if not self._tabs[token]:
            del self._tabs[token]
            self._left[token] = time.monotonic()

    def close(self) -> None:
        for present in list(self._visitors.values()):
            present.drop_work()
            if present.copy:
                present.copy.flush()

    def forget_absent(self, grace: float = GRACE) -> int:
        """Drop the work of those who have left, and say how many they were."""
        absent = [token for token, since in self._left.items() if time.monotonic() - since >= grace]
        for token in absent:
            del self._left[token]
            if gone := self._visitors.pop(token, None):
                gone.open(None, {})
        return len(absent)


ROOM = Room()
