"""Whether a plan's imputation models and its analysis can all be conditionals of one joint distribution."""

from mice_core.compatibility.approaches import APPROACHES, approach_plans, compare_approaches
from mice_core.compatibility.assessment import Assessment, assess
from mice_core.compatibility.implied import Implied
from mice_core.compatibility.record import Record
from mice_core.compatibility.structure import PLACES, for_new_joint, with_places
from mice_core.compatibility.verdict import Verdict

__all__ = [
    "APPROACHES",
    "PLACES",
    "Assessment",
    "Implied",
    "Record",
    "Verdict",
    "approach_plans",
    "assess",
    "compare_approaches",
    "for_new_joint",
    "with_places",
]
