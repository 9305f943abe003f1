"""How long each page takes in Chromium: to open for the first time, and to redraw after a change of control.

    python -m benchmarks.pages [example] [rows] [columns] [--pages data check]

A redraw is timed in the browser, from the click or key to the second frame after the app has finished and its last
chart is painted. The lab simulates for seconds, so it is timed to its progress bar with Cancel.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page

import mice_core as mc
from benchmarks.app import Tab, launch_chromium, serving
from benchmarks.common import add_names, environment, markdown, positive, python_versions, verdict
from benchmarks.studies import STUDIES
from mice_core.study import Study
from mice_core.ui.navigation import PAGES

_STOPWATCH = """() => {
  const app = document.querySelector("[data-testid=stApp]");
  for (const kind of ["pointerdown", "keydown"])
    addEventListener(kind, () => { window.began = performance.now() }, true);
  const stop = () =>
    requestAnimationFrame(() => requestAnimationFrame(() => { window.took = performance.now() - window.began }));
  const stopIfIdle = () => { if (app.dataset.testScriptState === "notRunning") stop() };
  new MutationObserver(stopIfIdle).observe(app, { attributeFilter: ["data-test-script-state"] });
  const clear = CanvasRenderingContext2D.prototype.clearRect;
  CanvasRenderingContext2D.prototype.clearRect = function (...area) {
    if (this.canvas.className === "marks") stopIfIdle();
    clear.apply(this, area);
  };
}"""
_GOALS = {"example": 0.3, "rows": 1.0, "columns": 1.0}  # for the median redraw, in seconds


def change_a_control(page: Page, title: str, turn: int) -> str:
    """Use the page's main control, each turn differently, and say which it was."""
    main = page.get_by_test_id("stMain")
    pickers = main.get_by_role("combobox", name="Variable").or_(main.get_by_role("combobox", name="Trace"))
    if pickers.count():
        pickers.first.click()
        options = page.get_by_role("option")
        options.first.wait_for()
        options.nth((turn + 1) % min(options.count(), 7)).click()
        return "variable"
    if (tabs := main.get_by_role("tab")).count():
        tabs.nth((turn + 1) % tabs.count()).click()
        return "tab"
    if (sliders := main.get_by_role("slider")).count():
        sliders.first.press("ArrowRight")
        return "slider"
    page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    return "menu"


def taken(tab: Tab) -> float | None:
    """Seconds, or None if the last action asked nothing of the server."""
    tab.settle()
    milliseconds = tab.page.evaluate("() => { const took = window.took; window.took = null; return took }")
    return milliseconds and milliseconds / 1000


def time_page(tab: Tab, title: str, goal: float, turns: int) -> dict[str, str]:
    tab.go(title)
    opening, redraws, control = taken(tab), [], ""
    for turn in range(turns):
        control = change_a_control(tab.page, title, turn)
        if title == "Lab":
            cancel = tab.page.get_by_role("button", name="Cancel")
            redraws.append(cancel.evaluate("() => performance.now() - window.began") / 1000)
            taken(tab)
        else:
            redraws.append(taken(tab))
    row = {"Page": title, "First opening, s": f"{opening:.2f}" if opening else "", "Control": control}
    if not (times := list(filter(None, redraws))):
        return row | {"Median redraw, s": "none asked of the server"}
    median = statistics.median(times)
    judged = "progress shown" if title == "Lab" else verdict(median <= goal)
    return row | {"Median redraw, s": f"{median:.2f}", "Slowest, s": f"{max(times):.2f}", "": judged}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_names(parser, STUDIES)
    parser.add_argument("--pages", nargs="+", choices=list(PAGES), default=list(PAGES))
    parser.add_argument("--turns", type=positive, default=5, help="changes of control on each page")
    parser.add_argument("-m", type=positive, default=20)
    parser.add_argument("--iterations", type=positive, default=20)
    args = parser.parse_args()
    rows = []
    for name in args.names:
        make, goal = STUDIES[name], _GOALS[name]
        with tempfile.TemporaryDirectory() as folder:
            study = Path(folder, "study.mice")
            Study.of(mc.impute(*make(), m=args.m, iterations=args.iterations), name).save(study)
            with serving(Path(folder), str(study)) as server, launch_chromium() as browser:
                tab = Tab(browser.new_context(viewport={"width": 1280, "height": 720}), server.url)
                tab.open("cases")
                tab.page.evaluate(_STOPWATCH)
                for page in args.pages:
                    rows.append({"Table": name} | time_page(tab, PAGES[page].title, goal, args.turns))
                    print(*rows[-1].values(), flush=True)
    print(f"\n{markdown(rows)}\n\n{environment(python_versions('streamlit'))}")
    return int(any(row.get("") == verdict(False) for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
