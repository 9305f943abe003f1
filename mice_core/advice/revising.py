"""A user's changes to models: checked before they enter the plan, and judged on one pilot imputation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mice_core.advice.advisor import Advisor
from mice_core.advice.comparison import MODEL_KEYS
from mice_core.advice.support import Choices, assuming, with_support
from mice_core.errors import InputError
from mice_core.joint import Layout, compile_joint
from mice_core.plan import Plan, Variable
from mice_core.sampler import Workspace

_KEYS = (*MODEL_KEYS, "predictors")


def own_keys(variable: Variable) -> dict[str, Any]:
    """What the user has decided about its model. Point masses belong to its support."""
    stated = {key: getattr(variable, key) for key in _KEYS if key not in (*(variable.assumed or ()), "point_masses")}
    return {key: value for key, value in stated.items() if value is not None}


def models_of(plan: Plan, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {name: {key: getattr(plan.variable(name), key) for key in _KEYS} for name in names}


def without_models(plan: Plan, names: Iterable[str]) -> Plan:
    """With these variables' models and predictors open, whoever chose them."""
    for name in names:
        assumed = plan.variable(name).assumed or ()
        keys = [key for key in (*_KEYS, "reason") if key != "point_masses" or key in assumed]
        plan = plan.with_variable(name, **dict.fromkeys(keys), assumed=[k for k in assumed if k not in keys] or None)
    return plan


def with_model(layout: Layout, name: str, keys: Mapping[str, Any]) -> Plan:
    """The plan with the user's choice of a candidate. Masses and predictors that come with it stay assumptions."""
    variable = layout.plan.variable(name)
    is_open = {key: getattr(variable, key) is None or key in (variable.assumed or ()) for key in keys}
    along = {key: keys[key] for key in ("point_masses", "predictors") if is_open.get(key)}
    chosen = {key: value for key, value in keys.items() if key not in ("point_masses", "predictors")}
    plan = layout.plan.decided(name, **chosen, **dict.fromkeys(along))
    return _checked(layout, assuming(plan, {name: along}))


def with_predictors(layout: Layout, name: str, terms: Iterable[str]) -> Plan:
    plan = layout.plan.decided(name, predictors=list(terms))
    known = {term.text for term in layout.terms(name)[1]}
    if dropped := [term for term in layout.with_plan(plan).terms(name)[1] if term.text not in known]:
        why = (
            "a variable cannot predict itself"
            if name in dropped[0].names
            else "it is computed from it or follows it in the joint model, and so informs it already"
        )
        raise InputError(f"'{dropped[0].text}' cannot predict '{name}': {why}.")
    return _checked(layout, plan)


def _checked(layout: Layout, plan: Plan) -> Plan:
    compile_joint(layout.with_plan(plan))
    return plan


def later_than(layout: Layout, name: str) -> list[str]:
    """The variables whose models may weigh this one's draws."""
    return [other for other in layout.sequence[layout.stage(name) :] if other in layout.modelled]


def piloted(layout: Layout) -> Advisor:
    """The advisor that `suggest` has when every model is open, with its pilot imputed."""
    advisor = Advisor(with_support(layout.with_plan(without_models(layout.plan, layout.modelled))))
    _ = advisor.pilot
    return advisor


class Revised(Advisor):
    """An advisor under some other models, which keeps the pilot's imputed values instead of imputing again."""

    def __init__(self, advisor: Advisor, models: Choices) -> None:
        super().__init__(advisor.layout.with_plan(advisor.layout.plan.updated({"variables": models})))
        self.advisor, self.models = advisor, models

    @cached_property
    def pilot(self) -> tuple[Layout, Workspace]:
        first, imputed = self.advisor.pilot
        layout = first.with_plan(first.plan.updated({"variables": self.models}))
        space = Workspace(compile_joint(layout), imputed.cells())
        for name in self.models.keys() & space.joint.factors.keys():
            factor = space.joint.factors[name][0]
            if factor.model.refusal(np.delete(space.values[factor.key], factor.left_out)):
                return Advisor(self.layout).pilot  # the kept values lie where this model cannot reach
        return layout, space
