"""Clusters in which a variable is never observed, while later factors weigh it."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Generator
from mice_core.sampler.conditional import Conditional

_CANDIDATES = 8


@np.errstate(all="ignore")
def move_unseen_clusters(conditional: Conditional, rng: Generator) -> None:
    """Draw their effects with the cells held at their normal scores, so that the cells move along.

    One at a time, an effect and cells that vary little around it would hold each other in place.
    """
    space, step, rows = conditional.space, conditional.step, conditional.rows
    clusters, factor = space.joint.clusters, step.own
    assert clusters is not None
    is_free = np.ones(len(rows), bool) if step.censored is None else np.isnan(step.censored[0, rows])
    count = clusters.max() + 1
    is_unseen = np.bincount(clusters[rows], is_free, count) == np.bincount(
        clusters[space.kept(factor.left_out)], None, count
    )
    members = np.flatnonzero(is_unseen[clusters[rows]])
    if not members.size:
        return
    labels, (current, centre) = clusters[rows[members]], space.effects[factor]
    scores = np.clip(conditional.own(members).residual(space.values[factor.key][rows[members]], rng), -8, 8)
    indices, loadings = conditional.indices, conditional.fit.coefficients[:, -1]
    candidates, weights = np.vstack([current, centre + rng.standard_normal((_CANDIDATES, count))]), []
    for effects in candidates:
        conditional.indices = indices + np.outer(loadings, (effects - current)[clusters[rows]])
        weight = conditional.weight(conditional.own(members).value(scores)[None], members)[0]
        weights.append(np.bincount(labels, np.fmax(weight, -1e4), count))
    chosen = candidates[(weights + rng.gumbel(size=candidates.shape)).argmax(axis=0), np.arange(count)]
    moved = np.where(is_unseen, chosen, current)
    conditional.indices = indices + np.outer(loadings, (moved - current)[clusters[rows]])
    space.set_effects(factor, moved, centre)
