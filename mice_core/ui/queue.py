"""A bounded queue of slow work, shared by all visitors."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from mice_core.errors import InputError


class Cancelled(Exception):
    """Raised inside a job, by its progress callback."""


@dataclass(eq=False)
class Job:
    owner: Hashable
    key: Hashable
    work: Callable[[Any], Any] | None  # given `report`; dropped when done, with the data that it holds
    share: float = 0.0
    text: str = ""
    partial: Any = None
    value: Any = None
    error: Exception | None = None
    is_cancelled: bool = False
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def is_started(self) -> bool:
        return self.work is None

    def cancel(self) -> None:
        self.is_cancelled = True

    def report(self, share: float, text: str = "", partial: Any = None) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.share, self.text = min(max(share, 0.0), 1.0), text
        if partial is not None:
            self.partial = partial

    def run(self) -> None:
        work, self.work = self.work, None
        assert work is not None
        try:
            self.value = work(self.report)
        except Cancelled:
            pass
        except Exception as error:  # raised again on the page that waits for it
            self.error = error


class Queue:
    """First come, first served, except that no owner takes more than `each` of the `slots`."""

    def __init__(self, slots: int, each: int, most_waiting: int) -> None:
        self.slots, self.each, self.most_waiting = slots, each, most_waiting
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._lock = threading.RLock()

    def submit(self, job: Job) -> None:
        with self._lock:
            self._advance()
            if len(self._waiting) >= self.most_waiting:
                raise InputError(f"The server is busy: {self.most_waiting} jobs are waiting. Try again in a minute.")
            self._waiting.append(job)
            self._advance()

    def place(self, job: Job) -> int:
        """1 for the next to start, 0 for a job that does not wait."""
        with self._lock:
            self._advance()
            return self._waiting.index(job) + 1 if job in self._waiting else 0

    def _advance(self) -> None:
        for job in list(self._waiting):
            taken = sum(other.owner == job.owner and not other.is_cancelled for other in self._running)
            if job.is_cancelled:
                self._waiting.remove(job)
                job.done.set()
            elif len(self._running) < self.slots and taken < self.each:
                self._waiting.remove(job)
                self._running.append(job)
                threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def _run(self, job: Job) -> None:
        try:
            job.run()
        finally:
            with self._lock:
                self._running.remove(job)
                job.done.set()
                self._advance()
