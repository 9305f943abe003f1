"""What the workbench has to tell its user, as values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from mice_core.plan import Plan, reopened

Severity = Literal["problem", "caution", "note"]
SEVERITIES: tuple[Severity, ...] = ("problem", "caution", "note")


@dataclass(frozen=True)
class Remedy:
    """Advice in words, with the changes that carry it out where there are any."""

    text: str
    changes: Mapping[str, Any] = field(default_factory=dict)  # for `Plan.updated`
    settings: Mapping[str, int] = field(default_factory=dict)  # a new `m` or `iterations`

    def apply(self, plan: Plan) -> Plan:
        plan = plan.updated({key: value for key, value in self.changes.items() if key != "variables"})
        for name, changes in self.changes.get("variables", {}).items():
            plan = plan.decided(name, **changes)
        # What was suggested for one analysis, such as the auxiliaries' places, does not hold for another.
        return reopened(plan) if {"formula", "weights"} & set(self.changes.get("analysis") or ()) else plan

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Finding:
    variable: str | None
    kind: str
    severity: Severity
    message: str
    remedy: Remedy
    predictor: str | None = None  # the column against which the fault shows
    size: float = 0.0  # orders findings of one severity, largest first


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (SEVERITIES.index(finding.severity), -finding.size))
