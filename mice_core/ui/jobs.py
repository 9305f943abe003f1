"""Slow work, with progress and cancelling. It goes on when the visitor turns to another page.

    comparison = jobs.run("Comparing models", lambda progress: compare(advisor, name, progress), plan, name)

`work` runs in another thread, so it must call nothing of `st` or `session`: bind its values first.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import streamlit as st

from mice_core.errors import InputError
from mice_core.ui import visitor
from mice_core.ui.hosting import is_hosted
from mice_core.ui.queue import Job, Queue
from mice_core.ui.text import literal

T = TypeVar("T")
Report = Callable[..., None]  # progress(share, text, partial=None); it raises once the job is cancelled
_PATIENCE = 0.25  # seconds before progress is shown, and between its updates
_MOST_WAITING = 60
_LANES = ("pages", "runs", "lab")
_AHEAD = "ahead"
_MOST_AHEAD = 12
_LOWERED = {"initializer": os.nice, "initargs": (5,)} if hasattr(os, "nice") else {}


def run(
    label: str,
    work: Callable[[Report], T],
    *depends: Any,
    show: Callable[[Any], None] | None = None,
    lane: str = "pages",
) -> T:
    """The value of `work`, computed once for this label and `depends` (as in `session.cached`).

    The page waits here. If the visitor cancels, it ends here, with a button to start again. A job with the same label
    and other `depends` is cancelled. While it waits, `show` draws the latest `partial` that `work` has reported.
    """
    me, key = visitor.current(), visitor.key_of(label, *depends)
    with suppress(KeyError):
        return me.recall(key)
    if label not in me.jobs or me.jobs[label].key != key:
        if earlier := me.jobs.pop(label, None):
            earlier.cancel()
        with me.lock:  # work ahead may end at any moment
            with suppress(KeyError):
                return me.recall(key)
            if key in me.ahead:
                me.jobs[label] = me.ahead.pop(key)
            else:
                me.drop_ahead()
                start(label, work, *depends, lane=lane)
    job = me.jobs[label]
    if not wait(label, show):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"{label}: cancelled.", width="content")
            st.button("Start again", key=f"again {label}", on_click=forget, args=(label,))
        st.stop()
    me.remember(key, job.value)
    return job.value


def ahead(label: str, work: Callable[[Report], Any], *depends: Any) -> None:
    """Have ready what `run` is likely to be asked for next, while the visitor reads. Call it at the foot of a page.

    One such job runs at a time, and those that wait are dropped when a page is drawn again.
    """
    me, key = visitor.current(), visitor.key_of(label, *depends)

    def remembered(progress: Report) -> Any:
        value = work(progress)
        with me.lock:
            if me.ahead.pop(key, None):
                me.remember(key, value)
        return value

    with me.lock:
        if me.works_ahead and key not in me.cache and key not in me.ahead:
            me.ahead[key] = Job(id(me), key, remembered)
            with suppress(InputError):  # the queue is full, so it is left for `run`
                _queue(_AHEAD).submit(me.ahead[key])


def next_to(name: str, names: Sequence[str]) -> list[str]:
    """The variables to work ahead on: the next in a list, and then those at its top."""
    position = names.index(name)
    return [other for other in dict.fromkeys([*names[position + 1 :][:1], *names[:_MOST_AHEAD]]) if other != name]


def forget(label: str) -> None:
    visitor.current().jobs.pop(label, None)


def is_started(label: str, *depends: Any) -> bool:
    """Whether `run` has been called with these: for work that should start only at the press of a button."""
    me, key = visitor.current(), visitor.key_of(label, *depends)
    return key in me.cache or (label in me.jobs and me.jobs[label].key == key)


def was_cancelled(label: str) -> bool:
    job = visitor.current().jobs.get(label)
    return bool(job and job.is_cancelled)


def start(label: str, work: Callable[[Report], Any], *depends: Any, lane: str = "runs") -> None:
    """Each of `_LANES` is a queue of its own, so that the short jobs which pages need never wait behind long ones."""
    me = visitor.current()
    if earlier := me.jobs.pop(label, None):
        earlier.cancel()
    job = Job(id(me), visitor.key_of(label, *depends), work)
    _queue(lane).submit(job)
    me.jobs[label] = job


def wait(label: str, show: Callable[[Any], None] | None = None) -> bool:
    """Show a started job's progress until it ends. False if it was cancelled; its error is raised here."""
    me = visitor.current()
    job, area = me.jobs[label], st.empty()
    if not job.is_cancelled and not job.done.wait(_PATIENCE):
        box = area.container()
        row = box.container(horizontal=True, vertical_alignment="bottom")
        bar, preview, shown = row.empty(), box.empty(), None
        row.button("Cancel", key=f"cancel {label}", on_click=job.cancel)
        while not (job.is_cancelled or job.done.is_set()):
            place = max(_queue(lane).place(job) for lane in _LANES)
            state = f"Waiting for the server: number {place} in the queue" if place else job.text
            bar.progress(job.share, f"**{label}** &nbsp; {literal(state)}")
            if show and job.partial is not shown:
                shown = job.partial
                with preview.container():
                    show(shown)
            job.done.wait(_PATIENCE)
        area.empty()
    if job.is_cancelled:
        return False
    me.jobs.pop(label, None)
    if job.error:
        raise job.error
    return True


def processes() -> dict[str, Any]:
    """`workers` and `executor` for `impute` and its like. A host's chains run at low priority, out of pages' way."""
    if not is_hosted():
        return {"workers": None, "executor": None}
    return {"workers": 1, "executor": _background()}


def aside(function: Callable[..., T], *arguments: Any) -> Callable[[Report], T]:
    """Work that calls `function(*arguments, progress)`: on a host in another process, as a thread would slow pages."""
    if not is_hosted():
        return lambda progress: function(*arguments, progress)

    def work(progress: Report) -> T:
        future = _background().submit(function, *arguments, None)
        try:
            while not futures.wait([future], _PATIENCE).done:
                progress(0.0, "Working")
            return future.result()
        finally:
            future.cancel()

    return work


def call_for_lab(function: Callable[..., T], *arguments: Any) -> T:
    """On a host, in processes of the lab's own: its many short calls would each wait behind a chain."""
    return _lab_processes().submit(function, *arguments).result() if is_hosted() else function(*arguments)


def stop_processes() -> None:
    """A server that ends on a signal runs no exit handlers, and would leave its workers behind."""
    if loky := sys.modules.get("joblib.externals.loky"):
        loky.get_reusable_executor(reuse=True).shutdown(kill_workers=True)
    if _lab_processes.cache_info().currsize:
        _lab_processes().shutdown(kill_workers=True)
        _lab_processes.cache_clear()  # which frees its semaphores


@cache
def _queue(lane: str) -> Queue:
    if lane == _AHEAD:
        return Queue(slots=1, each=1, most_waiting=_MOST_WAITING)
    if is_hosted():
        return Queue(slots=max(2, os.cpu_count() or 1), each=1, most_waiting=_MOST_WAITING)
    return Queue(slots=4, each=4, most_waiting=_MOST_WAITING)


def _background() -> Any:
    from joblib.externals.loky import get_reusable_executor

    return get_reusable_executor(_queue("runs").slots, timeout=60, **_LOWERED)


@cache
def _lab_processes() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(_queue("lab").slots, timeout=60, env={"OPENBLAS_NUM_THREADS": "1"}, **_LOWERED)
