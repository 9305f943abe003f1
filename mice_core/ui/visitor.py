"""All that the server holds for one browser. It outlives a refresh, and jobs' threads may use it."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st
from pydantic import BaseModel

from mice_core.ui.copies import WorkingCopy

if TYPE_CHECKING:
    from mice_core.study import Study
    from mice_core.ui.queue import Job

Key = tuple[Hashable, ...]
_MOST_CACHED = 200


@dataclass(eq=False)
class Visitor:
    study: Study | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # what pages remember about this study
    jobs: dict[str, Job] = field(default_factory=dict)
    ahead: dict[Key, Job] = field(default_factory=dict)  # work that no page has asked for yet
    cache: OrderedDict[Key, Any] = field(default_factory=OrderedDict)
    previous: tuple[Study, dict[str, Any]] | None = None  # the study before this one, with its notes
    copy: WorkingCopy | None = None  # on the user's own machine
    is_owner: bool = False  # may open and delete earlier working copies
    works_ahead: bool = False  # not on a host, whose processors are shared
    is_admitted: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)

    def hold(self, study: Study | None) -> None:
        """Replace the study, and let go of what was computed from its old table or result."""
        with self.lock:
            old, self.study = self.study, study
            if old and (study is None or study.table is not old.table):
                self.drop_work()
            elif old and study and old.result is not None and study.result is not old.result:
                self.drop_ahead()
                self.forget(lambda key: old.result in key)
            if self.copy and study:
                self.copy.save(study)

    def open(self, study: Study | None, notes: dict[str, Any]) -> None:
        with self.lock:
            self.drop_work()
            self.previous = (self.study, self.notes) if self.study and study else None
            self.notes = notes
            if self.copy:
                self.copy = WorkingCopy()  # the last study keeps its own
            self.hold(study)

    def drop_work(self) -> None:
        with self.lock:
            for job in self.jobs.values():
                job.cancel()
            self.jobs.clear()
            self.drop_ahead()
            self.cache.clear()

    def drop_ahead(self, keep_started: bool = False) -> None:
        with self.lock:
            for key, job in list(self.ahead.items()):
                if not (keep_started and job.is_started):
                    self.ahead.pop(key).cancel()

    def forget(self, is_stale: Callable[[Key], bool]) -> None:
        with self.lock:
            self.cache = OrderedDict(item for item in self.cache.items() if not is_stale(item[0]))

    def recall(self, key: Key) -> Any:
        """Raises KeyError for what is not remembered."""
        with self.lock:
            self.cache.move_to_end(key)
            return self.cache[key]

    def remember(self, key: Key, value: Any) -> None:
        with self.lock:
            self.cache[key] = value
            while len(self.cache) > _MOST_CACHED:
                self.cache.popitem(last=False)


def current() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = Visitor()
    return st.session_state["visitor"]


def key_of(*values: Any) -> Key:
    """Plans and plain values count by content; tables, arrays and results by identity."""
    return tuple(map(_fingerprint, values))


def _fingerprint(value: Any) -> Hashable:
    if isinstance(value, BaseModel):
        return repr(value.model_dump(exclude_none=True))
    if isinstance(value, Mapping):
        return key_of(*value.items())
    if isinstance(value, list | tuple):
        return key_of(*value)
    try:
        hash(value)
    except TypeError:
        return _Same(id(value), value)
    return value


@dataclass(frozen=True)
class _Same:
    address: int
    held: Any = field(compare=False)  # so that no other object can take its address
