"""What the user decided."""

from mice_core.plan.assumptions import reopened
from mice_core.plan.schema import FORMAT, Analysis, Family, Kind, Level, Place, Plan, Sensitivity, Variable, as_plan

__all__ = [
    "FORMAT",
    "Analysis",
    "Family",
    "Kind",
    "Level",
    "Place",
    "Plan",
    "Sensitivity",
    "Variable",
    "as_plan",
    "reopened",
]
