"""Evidence from one pilot imputation, which is kept for as long as only models and predictors change."""

from __future__ import annotations

from typing import Any

from mice_core.advice import Advisor, Comparison, compare
from mice_core.advice.revising import Revised, later_than, models_of, own_keys, piloted, without_models
from mice_core.joint import Layout
from mice_core.sampler.chain import one_thread
from mice_core.shape import Reading, Shape, reading
from mice_core.shape.reading import at_a_glance
from mice_core.ui import jobs, session, visitor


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


def comparison(name: str) -> Comparison:
    """Redone only for the user's own predictors, or for a choice of theirs in a model that weighs this one."""
    layout, kept = session.layout(), advisor()
    weighing = [other for other in later_than(layout, name) if own_keys(layout.plan.variable(other))]
    models = models_of(
        layout.plan, [*weighing, *(other for other in layout.modelled if other not in kept.layout.modelled)]
    )
    if "predictors" in (own := own_keys(layout.plan.variable(name))):
        models.setdefault(name, {"predictors": own["predictors"]})

    def work(progress: jobs.Report) -> Comparison:
        progress(0.3, name)
        return compare(Revised(kept, models), name)

    return jobs.run("Comparing models", work, kept, name, models)


def shape(name: str) -> tuple[Shape, Reading]:
    layout, kept = session.layout(), advisor()

    def work(progress: jobs.Report) -> tuple[Shape, Reading]:
        progress(0.3, name)
        with one_thread():
            found = Shape(*Revised(kept, _bearing_on(layout, name)).pilot, name)
            return found, reading(found)

    return jobs.run("Drawing residuals", work, kept, name, _bearing_on(layout, name))


def glances() -> dict[str, dict[str, str]]:
    """`at_a_glance` of every incomplete variable."""
    layout, kept = session.layout(), advisor()
    known: dict[Any, dict[str, str]] = session.cached("glances", dict, kept)
    keys = {name: visitor.key_of(name, _bearing_on(layout, name)) for name in layout.incomplete}
    new = [name for name, key in keys.items() if key not in known]

    def work(progress: jobs.Report) -> None:
        with one_thread():
            pilot = Revised(kept, models_of(layout.plan, layout.modelled)).pilot
            for done, name in enumerate(new):
                progress(done / len(new), name)
                known[keys[name]] = at_a_glance(Shape(*pilot, name))

    if new:
        jobs.run("Reading shapes", work, kept, keys, id(known))
    return {name: known[key] for name, key in keys.items()}


def _bearing_on(layout: Layout, name: str) -> dict[str, dict[str, Any]]:
    return models_of(layout.plan, [name, *later_than(layout, name)])
