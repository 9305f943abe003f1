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
_LONGEST_TASK = 2.0  # seconds: each task sends the data anew, and cannot be cancelled once it runs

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
        for chain in pool.advanced([chain for chain in chains if chain.sweeps < goal], goal):
            chains[chain.index] = chain
            if progress:
                share = sum(chain.sweeps for chain in chains) / (len(chains) * goal)
                text = f"Iteration {max(round(share * goal), 1)} of {goal}"
                progress(share, text if iterations else f"{text}, or until the chains settle")


def _advance_blocks(joint: Joint, chain: Chain, goal: int, blocks: int, shift: Shift | None) -> Chain:
    for _ in range(blocks):
        if chain.sweeps < goal:
            chain = advance(joint, chain, min(BLOCK - chain.sweeps % BLOCK, goal - chain.sweeps), shift)
    return chain


class _Pool:
    """Works in this process until the work ahead is known to be worth starting others."""

    def __init__(self, joint: Joint, shift: Shift | None, workers: int, executor: Executor | None) -> None:
        self.joint, self.shift, self.workers, self.executor = joint, shift, workers, executor
        self.spent, self.blocks = 0.0, 1

    def advanced(self, chains: list[Chain], goal: int) -> Iterator[Chain]:
        """Some of the chains, each some way towards `goal`."""
        if self.executor is None:
            started, behind = time.perf_counter(), min(chains, key=lambda chain: chain.sweeps)
            chain = _advance_blocks(self.joint, behind, goal, 1, self.shift)
            seconds = time.perf_counter() - started
            self.spent += seconds
            ahead = seconds * (sum(goal - each.sweeps for each in chains) / (chain.sweeps - behind.sweeps) - 1)
            if self.workers > 1 and max(ahead, self.spent) > _WORTH_WORKERS:
                from joblib.externals.loky import get_reusable_executor

                self.executor = get_reusable_executor(self.workers, timeout=60)
                self.blocks = max(int(_LONGEST_TASK / seconds), 1)
            yield chain
            return
        futures = [self.executor.submit(_advance_blocks, self.joint, c, goal, self.blocks, self.shift) for c in chains]
        try:
            for future in futures:
                yield future.result()
        finally:
            for future in futures:
                future.cancel()
