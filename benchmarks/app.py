"""Start the app and drive it in Chromium, for the benchmarks and the browser tests."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from mice_core.environment import FOLDER

_IDLE = "[data-testid=stApp][data-test-script-state=notRunning]"
_LONGEST_WAIT = 180  # seconds


class Server(NamedTuple):
    url: str
    port: int
    pid: int


@contextmanager
def serving(folder: Path, *arguments: str, port: int | None = None, **variables: str) -> Iterator[Server]:
    """`mice-workbench` on a free loopback port, with its working copies in `folder`."""
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    command = [sys.executable, "-m", "mice_core", "--port", str(port), "--no-browser", *arguments]
    environment = os.environ | {FOLDER: str(folder)} | variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + _LONGEST_WAIT
            while not _is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The app did not start.")
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", port, process.pid)
        finally:
            process.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


class Tab:
    """A browser tab on the app. `page` is Playwright's; the methods wait until the app has finished drawing."""

    def __init__(self, context: BrowserContext, url: str) -> None:
        self.url, self.page = url, context.new_page()
        self.outside_requests: list[str] = []
        self.page.set_default_timeout(60_000)
        self.page.on("request", lambda request: self._note(request.url))

    def _note(self, url: str) -> None:
        if not url.startswith((f"{self.url}/", "data:", "blob:")):
            self.outside_requests.append(url)

    def open(self, address: str = "") -> None:
        self.page.goto(f"{self.url}/{address}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def go(self, title: str) -> None:
        """Choose a page in the menu."""
        self.page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
        self.settle()

    def click(self, label: str) -> None:
        self.page.get_by_role("button", name=label).first.click()
        self.settle()

    def upload(self, path: Path) -> None:
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.page.locator("input[type=file]").first.set_input_files(path)
        self.settle()

    def download(self, label: str) -> Path:
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).first.click()
        return started.value.path()

    def settle(self) -> None:
        """Idle twice in a row, since one run may ask for another."""
        for _ in range(2):
            self.page.wait_for_timeout(300)
            self.page.locator(_IDLE).wait_for(timeout=_LONGEST_WAIT * 1000)
        if self.page.get_by_test_id("stException").count():
            raise RuntimeError(f"{self.page.url} failed: {self.page.get_by_test_id('stException').first.inner_text()}")

    @property
    def text(self) -> str:
        return self.page.get_by_test_id("stMain").inner_text()
