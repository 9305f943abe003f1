"""The Check page's two runs side by side."""

from __future__ import annotations

import streamlit as st

from mice_core import checks
from mice_core.charts import style
from mice_core.charts.contrast import contrast_chart
from mice_core.charts.recovery import shift_chart
from mice_core.checks.distributions import Axis
from mice_core.checks.runs import beside, estimates_of, plan_changes
from mice_core.errors import InputError
from mice_core.result import Result
from mice_core.ui import checking, jobs, session, widgets
from mice_core.ui.text import code, literal
from mice_core.words import counted

THIS, PREVIOUS = "This run", "Previous run"
_MOST_KEPT = 5


def remember(result: Result) -> None:
    """The run that this page showed last stays at hand, so that a remedy's effect can be seen without forethought."""
    notes = session.notes()
    last = notes.get("checked run")
    if last is not None and last is not result and last.table.shape == result.table.shape:
        notes["previous run"] = last
    notes["checked run"] = result


def show(result: Result) -> None:
    kept, previous = session.require_table().kept, session.notes().get("previous run")
    runs = {**({PREVIOUS: previous} if previous else {}), **kept}
    others = {label: run for label, run in runs.items() if run is not result}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.selectbox("Compare with", list(others), disabled=not others, placeholder="No other run yet")
        if label in kept:
            st.button("Discard", on_click=_discard, args=(label,))
        is_kept = any(run is result for run in kept.values())
        st.text_input("Name for this run", key="run name", max_chars=40, placeholder="Optional", disabled=is_kept)
        keep = widgets.guarded(_keep)
        st.button("Kept" if is_kept else "Keep this run", on_click=keep, args=(result,), disabled=is_kept)
    if label is None:
        st.caption("Change a model or apply a remedy, and impute again. The two runs then appear here side by side.")
        return
    _compare({label: others[label], THIS: result})


def _discard(label: str) -> None:
    session.update(kept={name: run for name, run in session.require_table().kept.items() if name != label})


def _keep(result: Result) -> None:
    kept = session.require_table().kept
    free = next(name for count in range(1, _MOST_KEPT + 2) if (name := f"Run {count}") not in kept)
    name = st.session_state["run name"].strip() or free
    if len(kept) >= _MOST_KEPT:
        raise InputError(f"At most {_MOST_KEPT} runs can be kept. Discard one first.")
    if name in (THIS, PREVIOUS, *kept):
        raise InputError(f"A run is already called '{name}'. Choose another name.")
    session.update(kept={**kept, name: result})
    st.session_state["run name"] = ""


def _compare(pair: dict[str, Result]) -> None:
    (label, before), (_, after) = pair.items()
    changes = session.cached("plan changes", lambda: plan_changes(before, after), before, after)
    with widgets.refusals():
        _estimates(pair)
    if len(changes):
        titles = {"of": "Variable or setting", "choice": "Choice", "before": label, "after": THIS}
        worded = changes.assign(choice=changes["choice"].str.replace("_", " "))
        st.dataframe(worded, hide_index=True, column_config=titles, alt="The choices in which the runs differ")

    shared = [name for name in checks.imputed_variables(after) if name in checks.imputed_variables(before)]
    if not shared:
        return
    st.subheader("The imputations", anchor=False)
    with st.container(horizontal=True):
        name = widgets.pick_variable(sorted(shared, key=lambda name: name not in set(changes["of"])))
        by = checking.pick_grouping(after, name, None)
    drawn = jobs.run("Drawing both runs", lambda progress: _charts(before, after, name, by), before, after, name, by)
    for side, (title, run), spec, file in zip(st.columns(2), pair.items(), drawn, ("earlier run", "this run")):
        with side:
            found = [finding for finding in checking.findings_of(run) if finding.severity != "note"]
            own = [widgets.badge(f.severity, f.kind.replace("_", " ")) for f in found if f.variable == name]
            st.markdown(f"**{literal(title)}** &nbsp; {' '.join(own) or widgets.badge('fine', 'no finding')}")
            widgets.chart(spec, file)


def _estimates(pair: dict[str, Result]) -> None:
    table = session.cached("estimates", lambda: beside({k: estimates_of(run) for k, run in pair.items()}), pair)
    moved = table[table["source"] == THIS]
    if moved.empty:
        widgets.verdict("note", "The two runs share no estimate that can be compared.")
        return
    largest = moved.loc[moved["shift"].abs().idxmax()]
    distance = abs(largest["shift"])
    text = (
        f"Of {counted(len(moved), 'estimate')}, {code(largest['term'])} moved most: **{distance:.1f} standard errors**."
    )
    widgets.verdict("caution" if distance > 1 else "note", text)
    meanings = dict(zip(pair, (style.MUTED, style.IMPUTED)))
    widgets.chart(session.cached("shifts", lambda: style.spec(shift_chart(table, meanings)), pair), "two runs")


def _charts(before: Result, after: Result, name: str, by: str | None) -> list[style.Spec]:
    """On one axis, or the eye would compare nothing."""
    contrasts = [checks.Contrast(before, name), checks.Contrast(after, name)]
    axis = Axis.over(*contrasts)
    return [contrast_chart(checks.distributions(c, by, axis=axis), is_narrow=True) for c in contrasts]
