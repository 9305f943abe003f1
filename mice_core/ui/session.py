"""The visitor's one study: reading it, changing it, and what a page needs of it before it can be drawn."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from mice_core.advice import suggest
from mice_core.advice.answers import applied
from mice_core.errors import InputError
from mice_core.findings import Remedy
from mice_core.joint import Layout
from mice_core.plan import Plan
from mice_core.result import Result, impute
from mice_core.study import Study
from mice_core.ui import jobs, navigation, visitor
from mice_core.ui.text import literal

T = TypeVar("T")
IMPUTING = "Imputing"
_SUGGESTING = "Suggesting models"


def study() -> Study | None:
    return visitor.current().study


def open_study(opened: Study | None, **remembered: Any) -> None:
    """Start on another study, or on none. `remembered` become its `notes`."""
    visitor.current().open(opened, remembered)


def notes() -> dict[str, Any]:
    """Whatever pages want to remember about the open study. It survives a refresh, and is not saved."""
    return visitor.current().notes


def update(**changes: Any) -> Study:
    """Replace fields of the study. A plan that does not fit the table raises `InputError` and changes nothing."""
    me = visitor.current()
    with me.lock:
        assert me.study is not None
        changed = replace(me.study, **changes)
        if "plan" in changes:
            _layout(changed)
        me.hold(changed)
    return changed


def apply(remedy: Remedy) -> None:
    now = require_table()
    plan = applied(now.table, now.plan, remedy)
    update(plan=plan, settings=replace(now.settings, **remedy.settings))


def cached(name: str, compute: Callable[[], T], *depends: Any) -> T:
    """`compute()`, once for this visitor, table, name and `depends`. For work under a second; else see `jobs.run`.

    Plans, their sections and plain values count by content; tables, layouts and results by identity.
    """
    me, key = visitor.current(), visitor.key_of(name, *depends)
    with suppress(KeyError):
        return me.recall(key)
    value = compute()
    me.remember(key, value)
    return value


def layout() -> Layout:
    """The table under the present plan: the same object for as long as the plan is the same."""
    return _layout(require_table())


def _layout(of: Study) -> Layout:
    me, key = visitor.current(), visitor.key_of("layout", of.table, of.plan)
    with suppress(KeyError):
        return me.recall(key)
    made = Layout.of(of.table, of.plan)
    me.forget(lambda key: key[0] == "layout" or any(isinstance(part, Layout) for part in key))  # each is table-sized
    me.remember(key, made)
    return made


def require_table() -> Study:
    """The study. Without one, the page ends here and says what to do."""
    now = study()
    if now is None:
        st.info("No table is open yet. Open your own on the Data page, or try the example.", icon=":material/table:")
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.button("Load the example", type="primary", on_click=open_example)
            navigation.link("data", "Open a file")
        st.stop()
    return now


def open_example() -> None:
    from mice_core import examples

    open_study(Study(examples.nhanes(), examples.NHANES_PATH.name, examples.nhanes_plan()))


def require_plan() -> Study:
    """`filled`. If the plan is refused, the page ends here and says where to mend it."""
    try:
        return filled()
    except InputError as error:
        _tell_error(literal(error))
        st.stop()


def filled() -> Study:
    """The study, with all that its plan left open filled in by `suggest`."""
    now = require_table()
    if _is_filled(now):
        return now
    if IMPUTING in visitor.current().jobs:  # it fills the plan on its way
        await_imputing()
        return filled()
    plan = jobs.run(_SUGGESTING, jobs.aside(suggest, now.table, now.plan), now.plan)
    notes()["filled plan"] = plan
    return now if plan == now.plan else update(plan=plan)


def _is_filled(now: Study) -> bool:
    known: list[Plan | None] = [notes().get("filled plan"), now.result.plan if now.result else None]
    return any(plan is not None and (now.plan is plan or now.plan.imputes_like(plan)) for plan in known)


def require_result() -> Result:
    """The imputations, under a warning if they are out of date. Without any, the page ends and offers to impute."""
    require_table()
    await_imputing()
    now, has_failed = require_table(), tell_failure()
    if now.result is None:
        if not has_failed:
            st.info("Nothing has been imputed yet. This page needs the imputations.", icon=":material/hourglass_empty:")
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.button("Impute now", type="primary", on_click=start_imputing)
            navigation.link("impute", "See the settings first")
        st.stop()
    with st.container():  # always there, so that what follows keeps its place
        if now.is_out_of_date:
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                st.warning("**Out of date.** The plan or settings changed after this run.", icon=":material/history:")
                st.button("Impute again", type="primary", on_click=start_imputing)
    return now.result


def start_imputing(**settings: int) -> None:
    """Impute in the background, after any change of `settings`. `require_result` shows the progress."""
    update(settings=replace(require_table().settings, **settings))
    me, now, processes = visitor.current(), require_table(), jobs.processes()
    m, iterations, seed = now.settings.m, now.settings.iterations, now.settings.seed
    planned = (lambda progress: now.plan) if _is_filled(now) else jobs.aside(suggest, now.table, now.plan)

    def work(progress: jobs.Report) -> None:
        earlier = now.result
        if earlier and earlier.seed == seed and now.plan.imputes_like(earlier.plan):
            result, plan = earlier.extended(m, iterations, progress=progress, **processes), now.plan
        else:
            result = impute(now.table, planned(progress), m, iterations, seed, progress=progress, **processes)
            plan = result.plan
        with me.lock:
            progress(1.0, "Done")  # a job that was cancelled at the last moment must change nothing
            assert me.study is not None
            me.hold(replace(me.study, result=result, plan=plan if me.study.plan == now.plan else me.study.plan))

    jobs.start(IMPUTING, work)
    notes().pop("failed run", None)


def await_imputing() -> None:
    """If imputations are under way, show their progress until they end."""
    me = visitor.current()
    with st.container():
        try:
            if IMPUTING in me.jobs and not jobs.wait(IMPUTING):
                me.jobs.pop(IMPUTING, None)
                st.toast("Imputing was cancelled. Nothing has changed.")
        except InputError as error:
            notes()["failed run"] = str(error)


def tell_failure() -> bool:
    """If the last run failed, say why. The cause stays on show until another run starts."""
    cause = notes().get("failed run")
    with st.container():
        if cause:
            _tell_error(f"**The last run failed.** {literal(cause)}")
    return bool(cause)


def _tell_error(markdown: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.error(markdown, icon=":material/error:")
        navigation.link("models", "See the models")
