"""Whether chains have forgotten where they started."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mice_core.arrays import Array
from mice_core.joint import Joint
from mice_core.joint.parts import RESPONSE
from mice_core.sampler.chain import Chain, traced

LARGEST_RHAT = 1.2
_NEGLIGIBLE_DRIFT = 0.2  # in standard deviations between imputations


@dataclass(frozen=True, eq=False)
class Settling:
    """One entry for each traced quantity, judged on the second half of the sweeps."""

    quantities: list[tuple[str, str]]
    rhat: Array
    drift: Array  # from the third quarter to the fourth, in standard deviations between imputations
    is_drifting: Array
    is_watched: Array  # the analysis's coefficients or, if no imputed cell moves any, each variable's mean

    @property
    def is_settled(self) -> Array:
        return ~(self.rhat > LARGEST_RHAT) & ~self.is_drifting

    @property
    def all_settled(self) -> bool:
        return bool(self.is_settled[self.is_watched].all())


@np.errstate(all="ignore")
def settling(joint: Joint, chains: Sequence[Chain]) -> Settling:
    quantities = traced(joint)
    statistics = np.array([statistic for statistic, _ in quantities], dtype=str)
    analysed = [name for term in joint.analysis.terms for name in term.names] if joint.analysis else []
    can_move = analysed and any(key in joint.gaps for key in (*analysed, RESPONSE))
    is_watched = statistics == ("coefficient" if can_move else "mean")
    quarter = chains[0].sweeps // 4
    if quarter < 1 or not quantities:
        unknown = np.full(len(quantities), np.nan)
        return Settling(quantities, unknown, unknown, np.zeros(len(quantities), bool), is_watched)
    late = np.array([chain.trace[-2 * quarter :] for chain in chains])
    if len(chains) == 1:  # its halves stand in for two chains
        late = late.reshape(2, quarter, -1)
    m, n, _ = late.shape
    # Gelman and Rubin (1992). A quantity that varies only by rounding has nothing to settle.
    within, between = late.var(axis=1, ddof=1).mean(axis=0), late.mean(axis=1).var(axis=0, ddof=1)
    sd = np.sqrt(within * (n - 1) / n + between)
    is_fixed = sd <= 1e-6 * np.abs(late).max(axis=(0, 1))
    change = late[:, n // 2 :].mean(axis=1) - late[:, : n // 2].mean(axis=1)
    drift = change.mean(axis=0) / sd
    noise = -special.stdtrit(m - 1, 0.025 / max(is_watched.sum(), 1)) * change.std(axis=0, ddof=1) / np.sqrt(m) / sd
    is_drifting = ~is_fixed & (np.abs(drift) > np.maximum(noise, _NEGLIGIBLE_DRIFT))
    return Settling(quantities, np.where(is_fixed, 1, sd / np.sqrt(within)), drift, is_drifting, is_watched)
