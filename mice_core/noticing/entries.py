"""Entries that may not be values: codes for missing, words among numbers, limits such as `<0.28`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from mice_core.findings import Finding, Severity
from mice_core.names import UNORDERED
from mice_core.noticing.view import Seen, View
from mice_core.words import written

_LIMIT = re.compile(r"\s*([<>≤≥])=?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*")
_NO_ANSWER = re.compile(
    r"(?i)refused?|declined|(do not|don[’']?t) know|dk|missing|unknown|no (answer|response|data)|n/a|null|\?"
    r"|not (recorded|reported|stated|answered|known)|prefer not to (say|answer)|-9+|9{3,}"
)


def missing_codes(view: View) -> Iterator[Finding]:
    for column in view.used:
        words = [entry for entry in column.entries if not _LIMIT.fullmatch(entry)]
        if column.variable.kind in ("binary", "ordinal", "nominal"):
            words = []
        if column.codes or words:
            codes = [int(code) if code.is_integer() else code for code in column.codes]
            low, high = map(written, column.tally[0][[0, -1]])
            evidence = f"its other values run from {low} to {high}"
            yield _asked(column, [*codes, *words], evidence, "problem")
        elif column.levels and not (column.states("missing_codes") or column.states("levels")):
            words = [level for level in column.levels[:200] if isinstance(level, str) and _NO_ANSWER.fullmatch(level)]
            if words:
                yield _asked(column, words, "this now counts as a level", "caution")


def _asked(column: Seen, codes: list[Any], evidence: str, severity: Severity) -> Finding:
    shown = ", ".join(f"'{code}'" if isinstance(code, str) else written(code) for code in codes[:6])
    shown += " and more" if codes[6:] else ""
    question = "Do they mean missing?" if codes[1:] else "Does it mean missing?"
    remedy = column.remedy(f"Treat {shown} as missing.", missing_codes=[*(column.variable.missing_codes or ()), *codes])
    return Finding(
        column.name, "missing_code", severity, f"'{column.name}' holds {shown}, and {evidence}. {question}", remedy
    )


def coded_categories(view: View) -> Iterator[Finding]:
    analysis = view.plan.analysis
    for column in view.numeric:
        distinct, counts = column.tally
        is_coded = 3 <= len(distinct) <= 60 and column.step >= 1 and counts.mean() >= 5
        is_answered = any(map(column.states, ("kind", "levels", "model"))) or column.name == view.plan.by
        if analysis and not is_answered:
            as_category = rf"\b(C|factor)\(\s*`?{re.escape(column.name)}`?\s*[,)]"
            is_answered = column.name == analysis.cluster or bool(re.search(as_category, analysis.formula))
        if is_coded and UNORDERED.search(column.name) and not is_answered:
            message = (
                f"'{column.name}' holds {len(distinct)} numbers, from {distinct[0]:g} to {distinct[-1]:g}."
                " Are they codes of categories in no order? As numbers, they enter every model as one straight line."
            )
            remedy = column.remedy("Treat it as nominal, with a coefficient for each level.", kind="nominal")
            yield Finding(column.name, "coded_category", "caution", message, remedy)


def written_limits(view: View) -> Iterator[Finding]:
    for column in view.numeric:
        matches = [match for entry in column.entries if (match := _LIMIT.fullmatch(entry))]
        lowest, highest = column.tally[0][[0, -1]]
        for key, signs, side in (("detection_limit", "<≤", "below"), ("top_code", ">≥", "above")):
            marked = [match for match in matches if match[1] in signs]
            limits = {float(match[2]) for match in marked}
            # One limit for the whole column would also censor the measured values beyond it.
            is_common = len(limits) == 1 and (lowest >= min(limits) if side == "below" else highest < min(limits))
            if not marked or column.states(key) or (not is_common and column.states("kind")):
                continue
            count = sum(column.entries[match.string] for match in marked)
            message = (
                f"'{column.name}' has entries such as {marked[0].string} in {count:,} of its rows. "
                f"Are these values known only to lie {side} that limit?"
            )
            changes = {key: min(limits)} if is_common else {"kind": "continuous"}
            remedy = column.remedy(f"Impute each of them {side} its limit.", **changes)
            yield Finding(column.name, key, "note", message, remedy, size=count / view.rows)
