"""What a careful analyst would see in a table, put as questions."""

from mice_core.noticing.codes import suspect_codes
from mice_core.noticing.questions import notice
from mice_core.noticing.summaries import Missingness, SupportEvidence, missingness, support_evidence
from mice_core.noticing.view import is_identifier

__all__ = [
    "is_identifier",
    "Missingness",
    "SupportEvidence",
    "missingness",
    "notice",
    "support_evidence",
    "suspect_codes",
]
