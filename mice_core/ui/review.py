"""The parts of the Review page: sign-offs, a colleague's copy, and two plans side by side."""

from __future__ import annotations

from collections import Counter

import pandas as pd
import streamlit as st

from mice_core.plan import Plan
from mice_core.study import Comment, Study
from mice_core.study.comments import LONGEST_NAME, LONGEST_TEXT, Verdict
from mice_core.study.review import State, Subject, commented, merged, subjects
from mice_core.study.wording import differences
from mice_core.ui import session, takeaway, widgets
from mice_core.ui.text import literal
from mice_core.words import counted, listing

_SEVERITY: dict[State, str] = {"to be changed": "problem", "out of date": "caution", "open": "note", "accepted": "fine"}
_BUTTONS: dict[str, Verdict | None] = {"Accept": "accepted", "To be changed": "to be changed", "Just comment": None}


def sign_offs() -> None:
    found, study, layout = takeaway.findings(), session.require_table(), session.layout()
    depends = (layout, study.result, study.sensitivity, study.settings)
    listed = session.cached("subjects", lambda: subjects(study, layout, found), *depends)
    states = [subject.state(study) for subject in listed]
    tally = Counter(states)
    worst = next(state for state in _SEVERITY if tally[state])
    summary = listing(f"{tally[state]} {state}" for state in _SEVERITY if tally[state])
    widgets.verdict(_SEVERITY[worst], f"Of {len(listed)} decisions and findings: **{summary}**.")

    by_key = {subject.key: subject for subject in listed}
    chosen = by_key.get(session.notes().get("subject", ""), listed[0])
    left, right = st.columns([5, 6], gap="medium")
    with left:
        overview = {
            "Item": [subject.title for subject in listed],
            "Kind": [subject.finding.severity if subject.finding else "decision" for subject in listed],
            "Sign-off": [f"{widgets.MARKS[_SEVERITY[state]]} {state}" for state in states],
            "Comments": [len(subject.comments(study)) for subject in listed],
        }

        def pick() -> None:
            for row, _ in st.session_state["subjects"].selection.cells:
                _choose(listed[row].key)

        st.dataframe(
            pd.DataFrame(overview), hide_index=True, key="subjects", on_select=pick, selection_mode="single-cell"
        )
    with right:
        options = {
            "options": list(by_key),
            "format_func": lambda key: by_key[key].title,
            "label_visibility": "collapsed",
        }
        widgets.bound(st.selectbox, "Item", chosen.key, _choose, **options)
        _subject(study, chosen)
    if earlier := [comment for comment in study.comments if comment.subject not in by_key]:
        with st.expander(f"{counted(len(earlier), 'comment')} on items that are no longer there"):
            for comment in earlier:
                _comment(comment, literal(comment.title))


def _choose(key: str) -> None:
    session.notes()["subject"] = key


def _subject(study: Study, subject: Subject) -> None:
    finding = subject.finding
    st.markdown(f"{widgets.badge(finding.severity) if finding else ''} {literal(subject.text)}")
    if finding:
        st.caption(literal(finding.remedy))
    for comment in subject.comments(study):
        _comment(comment, "" if comment.covers == subject.covers else widgets.badge("caution", "Out of date"))
    # A new key empties the box, which a refused comment must not do.
    box = f"comment {subject.key} {len(study.comments)}"
    with st.form("comment", enter_to_submit=False):
        name, text = st.columns([1, 2])
        name.text_input("Your name", session.notes().get("author", ""), max_chars=LONGEST_NAME, key="author")
        text.text_area(
            "Comment", height=68, max_chars=LONGEST_TEXT, key=box, placeholder="It will appear in the report."
        )
        with st.container(horizontal=True):
            for label, verdict in _BUTTONS.items():
                st.form_submit_button(label, on_click=widgets.guarded(_add), args=(subject, box, verdict))


def _comment(comment: Comment, remark: str) -> None:
    verdict = widgets.badge(_SEVERITY[comment.verdict], comment.verdict.capitalize()) if comment.verdict else ""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{literal(comment.author)}** &nbsp; :gray[{comment.time:%d %b %Y}] &nbsp; {verdict} {remark}")
        if comment.text:
            st.text(comment.text)


def _add(subject: Subject, box: str, verdict: Verdict | None) -> None:
    author = session.notes()["author"] = st.session_state["author"]
    session.update(
        comments=commented(session.require_table(), subject, author, st.session_state[box], verdict).comments
    )


def merging() -> None:
    st.markdown(
        "Send a colleague the study file. They open it, comment here and send it back. "
        "Their comments join yours; nothing else of your study changes."
    )
    file = st.file_uploader("Your colleague's copy (.mice)", ["mice"])
    if file is None:
        return
    study, copy = session.require_table(), session.cached("copy", lambda: Study.load(file.getvalue()), file.file_id)
    comments = merged(study, copy).comments
    if new := [comment for comment in comments if comment not in study.comments]:
        session.update(comments=comments)
        session.notes()["merged"] = file.file_id, new
    added = session.notes()["merged"][1] if session.notes().get("merged", [None])[0] == file.file_id else []
    widgets.verdict("fine", f"Merged {counted(len(added), 'new comment')}." if added else "It has no new comments.")
    for comment in added:
        _comment(comment, literal(comment.title))
    if changes := differences(study.plan, copy.plan):
        st.markdown("Their plan differs from yours, and was not taken over. In theirs:")
        _list(changes)


def comparison() -> None:
    study = session.require_table()
    plans = {"The present plan": study.plan}
    if study.result:
        plans["The plan of the last run"] = study.result.plan.model_copy(update={"sensitivity": study.plan.sensitivity})
    plans |= {f"Kept run: {name}": result.plan for name, result in study.kept.items()}
    left, right = st.columns(2, gap="medium")
    if file := right.file_uploader("Another plan (.toml) or study (.mice)", ["toml", "mice"]):
        is_plan = file.name.lower().endswith(".toml")
        plans[f"File: {file.name}"] = session.cached(
            "other plan",
            lambda: Plan.from_toml(file.getvalue()) if is_plan else Study.load(file.getvalue()).plan,
            file.file_id,
        )
    with left:
        old, new = st.columns(2)
        before, after = old.selectbox("From", list(plans), len(plans) - 1), new.selectbox("To", list(plans))
        if changes := differences(plans[before], plans[after]):
            _list(changes)
        else:
            st.markdown("These two plans make the same decisions.")


def _list(sentences: list[str]) -> None:
    st.markdown("\n".join(f"- {literal(sentence)}" for sentence in sentences))
