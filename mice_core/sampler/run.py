"""Advance chains in blocks of fixed length, here or on workers, until they settle."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

from mice_core.joint import Joint, Shift
from mice_core.sampler.chain import Chain, advance
from mice_core.sampler.settling import settling

BLOCK = 10
FEWEST_SWEEPS = 20
MOST_SWEEPS = 200
_WORTH_WORKERS = 2.5  # seconds of work ahead, below which starting processes costs more than it saves

# Told the share done, from 0 to 1, and what is going on. It may raise, to cancel.
Progress = Callable[[float, str], None]


class Executor(Protocol):
    """A `concurrent.futures` executor or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future[Any]: ...


def run_chains(
    joint: Joint,
    chains: Sequence[Chain],
    iterations: int | None,
    *,
    shift: Shift | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Chain, ...]:
    """Bring every chain to `iterations` sweeps or, given None, to the first block's end at which they have settled."""
    chains = list(chains)
    goal = iterations or max(FEWEST_SWEEPS, *(chain.sweeps for chain in chains))
    pool = _Pool(joint, shift, workers, executor)
    while True:
        done = min(chain.sweeps for chain in chains)
        if done >= goal:
            if iterations or goal >= MOST_SWEEPS or settling(joint, chains).all_settled:
                return tuple(chains)
            goal += BLOCK
        end = min(goal, done - done % BLOCK + BLOCK)
        for chain in pool.advanced([chain for chain in chains if chain.sweeps < end], end, goal):
            chains[chain.index] = chain
            if progress:
                share = sum(chain.sweeps for chain in chains) / (len(chains) * goal)
                progress(share, f"Iteration {end} of {goal}" + ("" if iterations else ", or until the chains settle"))


class _Pool:
    """Works in this process until the work ahead is known to be worth starting others."""

    def __init__(self, joint: Joint, shift: Shift | None, workers: int, executor: Executor | None) -> None:
        self.joint, self.shift, self.workers, self.executor = joint, shift, workers, executor
        self.spent = 0.0

    def advanced(self, chains: list[Chain], end: int, goal: int) -> Iterator[Chain]:
        count = len(chains)
        while chains and self.executor is None:
            started, chain = time.perf_counter(), chains.pop(0)
            yield advance(self.joint, chain, end - chain.sweeps, self.shift)
            seconds = time.perf_counter() - started
            self.spent += seconds
            ahead = seconds * (len(chains) + count * (goal - end) / BLOCK)
            if self.workers > 1 and max(ahead, self.spent) > _WORTH_WORKERS:
                from joblib.externals.loky import get_reusable_executor

                self.executor = get_reusable_executor(self.workers, timeout=60)
        if self.executor is None:
            return
        futures = [self.executor.submit(advance, self.joint, c, end - c.sweeps, self.shift) for c in chains]
        try:
            for future in futures:
                yield future.result()
        finally:
            for future in futures:
                future.cancel()
