"""A class on one server: visitors move lesson sliders while three of them impute the example.

    python -m benchmarks.room [--visitors 30] [--seconds 90]

Visitors speak Streamlit's websocket protocol on loopback, so that no browsers compete for the cores. An answer's time
runs from sending the change to the end of the redraw; a browser's own painting is not in it.
"""

import argparse
import asyncio
import random
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.app import Server, serving
from benchmarks.common import environment, markdown, positive, python_versions, verdict
from mice_core.examples import NHANES_PATH
from mice_core.lessons import LESSONS
from mice_core.ui.room import COOKIE

FORMULAS = ["hdl ~ age + sex + bmi + I(bmi**2)", "systolic_bp ~ age + sex + bmi", "hba1c ~ age + waist_cm"]
THINKING = (2, 5)  # seconds between a visitor's actions
MOVES_A_LESSON = 8
LONGEST_ANSWER = 300  # seconds, after which a visitor counts as an error


class Visitor:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket, self.page, self.query = socket, "", ""
        self.elements: dict[tuple[int, ...], tuple[str, Any, str]] = {}  # by place: kind, element, fragment

    async def open(self, page: str, query: str = "") -> float:
        self.page, self.query = page, query
        return await self.send()

    async def send(self, *changes: WidgetState, fragment: str = "") -> float:
        """The seconds until the page is drawn."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = self.page, self.query, fragment
        state.widget_states.widgets.extend(changes)
        started = time.perf_counter()
        await self.socket.send(request.SerializeToString())
        async with asyncio.timeout(LONGEST_ANSWER):
            while not self._is_last(ForwardMsg.FromString(await self.socket.recv(decode=False)), bool(fragment)):
                pass
        return time.perf_counter() - started

    def _is_last(self, message: ForwardMsg, is_fragment: bool) -> bool:
        if message.HasField("new_session") and not is_fragment:
            self.elements.clear()
        if kind := message.delta.new_element.WhichOneof("type"):
            element = getattr(message.delta.new_element, kind)
            if kind == "exception" or (kind == "alert" and "server is busy" in element.body):
                raise RuntimeError(f"/{self.page} failed: {element}")
            self.elements[tuple(message.metadata.delta_path)] = (kind, element, message.delta.fragment_id)
        return message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN

    def all(self, kind: str) -> list[tuple[Any, str]]:
        return [(element, fragment) for its_kind, element, fragment in self.elements.values() if its_kind == kind]

    async def use(self, kind: str, label: str, **value: Any) -> None:
        widget = next(element for element, _ in self.all(kind) if element.label == label)
        await self.send(WidgetState(id=widget.id, **value))

    @property
    def text(self) -> str:
        return " ".join(element.body for element, _ in self.all("markdown"))


class Tally:
    def __init__(self) -> None:
        self.answers: list[float] = []
        self.runs: list[float] = []
        self.crossed = 0
        self.memory = 0


async def learn(visitor: Visitor, rng: random.Random, end: float, tally: Tally) -> None:
    while time.monotonic() < end:
        tally.answers.append(await visitor.open("learn", f"lesson={rng.choice(list(LESSONS))}"))
        moved: dict[str, WidgetState] = {}
        for _ in range(MOVES_A_LESSON):
            await asyncio.sleep(rng.uniform(*THINKING))
            if time.monotonic() > end or not visitor.all("slider"):
                break
            slider, fragment = rng.choice(visitor.all("slider"))
            value = slider.min + slider.step * rng.randint(0, round((slider.max - slider.min) / slider.step))
            moved[slider.id] = WidgetState(id=slider.id, double_array_value={"data": [min(value, slider.max)]})
            tally.answers.append(await visitor.send(*moved.values(), fragment=fragment))
    await visitor.open("data")
    tally.crossed += NHANES_PATH.name in visitor.text  # it opened no table


async def impute(visitor: Visitor, formula: str, end: float, tally: Tally) -> None:
    await visitor.open("data")
    await visitor.use("button", "Load the example", trigger_value=True)
    await visitor.use("text_input", "Formula", string_value=formula)
    seed = 1
    while seed == 1 or time.monotonic() < end:
        await visitor.open("impute")
        await visitor.use("number_input", "Seed", double_value=(seed := seed + 1))
        started = time.perf_counter()
        await visitor.use("button", "Impute", trigger_value=True)
        await visitor.open("results")
        tally.runs.append(time.perf_counter() - started)
        tally.crossed += [other for other in FORMULAS if other in visitor.text] != [formula]


async def attend(server: Server, number: int, imputers: int, end: float, tally: Tally) -> None:
    rng = random.Random(number)
    await asyncio.sleep(rng.uniform(0, THINKING[1]))
    address, cookie = f"ws://127.0.0.1:{server.port}/_stcore/stream", {"Cookie": f"{COOKIE}={secrets.token_urlsafe()}"}
    async with connect(address, additional_headers=cookie, max_size=None, proxy=None, ping_interval=None) as socket:
        if number < imputers:
            await impute(Visitor(socket), FORMULAS[number], end, tally)
        else:
            await learn(Visitor(socket), rng, end, tally)


async def watch_memory(server: Server, tally: Tally) -> None:
    process = psutil.Process(server.pid)
    while True:
        with suppress(psutil.NoSuchProcess):
            used = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            tally.memory = max(tally.memory, used)
        await asyncio.sleep(0.5)


async def hold_class(server: Server, visitors: int, imputers: int, seconds: int) -> bool:
    await attend(server, len(FORMULAS), 0, time.monotonic() + THINKING[1] + 1, Tally())  # the instructor comes first
    tally, end = Tally(), time.monotonic() + seconds
    watcher = asyncio.create_task(watch_memory(server, tally))
    visits = (attend(server, number, imputers, end, tally) for number in range(visitors))
    errors = [outcome for outcome in await asyncio.gather(*visits, return_exceptions=True) if outcome]
    watcher.cancel()
    for error in errors:
        print(repr(error))
    median, slow = np.percentile(tally.answers or [np.nan], [50, 95])
    rows = [
        ("Errors", len(errors), "0", not errors),
        ("Crossed data", tally.crossed, "0", not tally.crossed),
        (f"95% of {len(tally.answers)} lesson answers", f"{slow:.2f} s (median {median:.2f})", "1 s", slow <= 1),
        ("Peak memory, workers included", f"{tally.memory / 1e9:.2f} GB", "2 GB", tally.memory < 2e9),
    ]
    print(markdown([{"Measure": a, "Value": b, "Goal": goal, "": verdict(met)} for a, b, goal, met in rows]))
    print(f"\n{visitors} visitors for {seconds} s, of whom {imputers} imputed.", end=" ")
    print(f"Their runs took {', '.join(f'{each:.0f}' for each in tally.runs) or 'no'} s, queue and checks included.")
    print(environment(python_versions("streamlit")))
    return all(met for *_, met in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=positive, default=30)
    parser.add_argument("--imputers", type=int, choices=range(len(FORMULAS) + 1), default=len(FORMULAS))
    parser.add_argument("--seconds", type=positive, default=90, help="runs under way by then are waited for")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), "--hosted") as server:
        return 0 if asyncio.run(hold_class(server, args.visitors, args.imputers, args.seconds)) else 1


if __name__ == "__main__":
    raise SystemExit(main())
