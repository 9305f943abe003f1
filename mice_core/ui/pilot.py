"""Evidence from one pilot imputation, which is kept for as long as only models and predictors change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from mice_core.advice import Advisor, compare
from mice_core.advice.revising import Revised, later_than, models_of, own_keys, piloted, without_models
from mice_core.joint import Layout
from mice_core.sampler.chain import one_thread
from mice_core.shape import Shape
from mice_core.shape.reading import at_a_glance
from mice_core.ui import jobs, session, visitor
from mice_core.ui.candidates import Candidates
from mice_core.ui.shaping import Panels


class Glance(NamedTuple):
    models: visitor.Key  # those that bear on it
    shape: Shape
    words: dict[str, str]  # of `at_a_glance`


def groundwork() -> Any:
    """All that a pilot depends on."""
    layout = session.layout()

    def described() -> Any:
        plan = without_models(layout.plan, layout.modelled)
        entries = {name: plan.variable(name).model_dump(exclude={"assumed", "reason"}) for name in layout.columns}
        return repr((plan.analysis, plan.by, entries, [column.kind for column in layout.columns.values()]))

    return session.cached("groundwork", described, layout)


def advisor() -> Advisor:
    layout = session.layout()

    def work(progress: jobs.Report) -> Advisor:
        progress(0.1, "One quick imputation, on which models are tried")
        with one_thread():
            return piloted(layout)

    return jobs.run("Preparing", work, groundwork())


def candidates(layout: Layout, kept: Advisor, name: str, run: Callable[..., Any] = jobs.run) -> Candidates:
    """Redone only for the user's own predictors, or for a choice of theirs in a model that weighs this one."""
    weighing = [other for other in later_than(layout, name) if own_keys(layout.plan.variable(other))]
    models = models_of(
        layout.plan, [*weighing, *(other for other in layout.modelled if other not in kept.layout.modelled)]
    )
    if "predictors" in (own := own_keys(layout.plan.variable(name))):
        models.setdefault(name, {"predictors": own["predictors"]})

    def work(progress: jobs.Report) -> Candidates:
        progress(0.3, name)
        return Candidates(layout, name, compare(Revised(kept, models), name))

    return run("Comparing models", work, kept, name, models)


def panels(shape: Shape, run: Callable[..., Any] = jobs.run) -> Panels:
    def work(progress: jobs.Report) -> Panels:
        progress(0.3, shape.name)
        with one_thread():
            return Panels(shape)

    return run("Drawing residuals", work, shape)


def glances() -> dict[str, Glance]:
    """Of every incomplete variable. Each is redone only when its own model changes, or one that weighs it."""
    layout, kept = session.layout(), advisor()
    known: dict[str, Glance] = session.cached("glances", dict, kept)
    keys = session.cached(
        "bearing", lambda: {name: visitor.key_of(_bearing_on(layout, name)) for name in layout.incomplete}, layout
    )
    new = [name for name, key in keys.items() if name not in known or known[name].models != key]

    def work(progress: jobs.Report) -> dict[str, Glance]:
        with one_thread():
            pilot, found = Revised(kept, models_of(layout.plan, layout.modelled)).pilot, {}
            for done, name in enumerate(new):
                progress(done / len(new), name)
                found[name] = Glance(keys[name], shape := Shape(*pilot, name), at_a_glance(shape))
            return found

    if new:
        known.update(jobs.run("Reading shapes", work, kept, keys, new))
    return {name: known[name] for name in keys}


def _bearing_on(layout: Layout, name: str) -> dict[str, dict[str, Any]]:
    return models_of(layout.plan, [name, *later_than(layout, name)])
