"""Taking back what `suggest` assumed."""

from typing import Any

from mice_core.plan.schema import Plan


def reopened(plan: Plan, *names: str) -> Plan:
    """The plan without what `suggest` assumed, for `names` or for every variable, so that it can decide afresh."""
    cleared: dict[str, dict[str, Any]] = {}
    for name in names or plan.variables:
        variable = plan.variable(name)
        assumed = variable.assumed or ()
        # A model that the user chose stands on the support and predictors that it was chosen with.
        is_chosen = variable.model and "model" not in assumed
        kept = [key for key in assumed if is_chosen and key != "role"]
        if assumed:
            cleared[name] = dict.fromkeys({*assumed, "reason"} - {*kept}) | {"assumed": kept or None}
    variables = plan.updated({"variables": cleared}).to_dict()["variables"]
    left = {name: keys for name, keys in variables.items() if keys}
    return Plan.from_dict(plan.to_dict() | {"variables": left, "suggested_for": plan.suggested_for if names else None})
