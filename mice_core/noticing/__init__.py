"""What a careful analyst would see in a table, put as questions."""

from mice_core.noticing.codes import suspect_codes

__all__ = ["suspect_codes"]
