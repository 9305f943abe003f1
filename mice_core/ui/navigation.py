"""Every page, with its address."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from mice_core.environment import APP_FOLDER


class Step(NamedTuple):
    section: str
    title: str
    icon: str


# A key names both the address and the file under pages/.
PAGES = {
    "data": Step("Plan", "Data", "table"),
    "support": Step("Plan", "Support", "straighten"),
    "shape": Step("Plan", "Shape", "ssid_chart"),
    "models": Step("Plan", "Models", "tune"),
    "compatibility": Step("Plan", "Compatibility", "account_tree"),
    "impute": Step("Run", "Impute", "play_circle"),
    "check": Step("Run", "Check", "fact_check"),
    "results": Step("Run", "Results", "leaderboard"),
    "sensitivity": Step("Run", "Sensitivity", "balance"),
    "review": Step("Run", "Review", "rate_review"),
    "learn": Step("Teach", "Learn", "school"),
    "cases": Step("Teach", "Cases", "mystery"),
    "lab": Step("Teach", "Lab", "science"),
}


def file_of(name: str) -> Path:
    return APP_FOLDER / "pages" / f"{name}.py"


def page(name: str) -> Any:
    step = PAGES[name]
    return st.Page(file_of(name), title=step.title, icon=f":material/{step.icon}:", url_path=name)


def link(name: str, label: str | None = None, **query: str) -> None:
    st.page_link(page(name), label=label, query_params=query or None)


def switch(name: str, **query: str) -> None:
    st.switch_page(page(name), query_params=query or None)


def chosen() -> Any:
    """Draw the menu, and return the page that the address asks for."""
    # Streamlit's default page has no address of its own, so a hidden one passes the visitor on.
    sections = {"Plan": [st.Page(lambda: switch("data"), title="MICE Workbench", default=True, visibility="hidden")]}
    for name, step in PAGES.items():
        sections.setdefault(step.section, []).append(page(name))
    return st.navigation(sections, expanded=True)
