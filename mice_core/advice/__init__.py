"""Evidence for each choice that a plan leaves open."""

from mice_core.advice.advisor import Advisor
from mice_core.advice.comparison import Comparison, compare
from mice_core.advice.suggestion import advised, suggest
from mice_core.advice.support import with_support
from mice_core.plan import reopened

__all__ = ["Advisor", "Comparison", "advised", "compare", "reopened", "suggest", "with_support"]
