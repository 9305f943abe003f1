"""Fixtures for journeys in Chromium: `server`, `tab`, and `visit` for further visitors."""

import os
import shutil
from contextlib import ExitStack

import pytest

from benchmarks.app import Tab, launch_chromium, serving


@pytest.fixture(scope="session")
def browser():
    if not (shutil.which("chromium") or os.environ.get("CI")):
        pytest.skip("Chromium is not installed")
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def server(browser, tmp_path):
    """The address of a fresh app, which keeps its working copies in a temporary folder."""
    with serving(tmp_path / "copies") as running:
        yield running.url


@pytest.fixture
def visit(browser):
    """`visit(url)` gives a `Tab` in a fresh browser. None may ask anything of another host."""
    tabs = []
    with ExitStack() as stack:

        def visited(url):
            tabs.append(Tab(stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 720})), url))
            return tabs[-1]

        yield visited
    assert [url for tab in tabs for url in tab.outside_requests] == []


@pytest.fixture
def tab(visit, server):
    return visit(server)
