"""A variable's support in a few plain words."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from mice_core.noticing import SupportEvidence
from mice_core.words import written


def support_in_words(keys: Mapping[str, Any]) -> str:
    """Of some keys of a variable's entry in the plan."""

    def shown(value: Any) -> str:
        if isinstance(value, tuple):
            return " and ".join(map(shown, value))
        return written(value) if isinstance(value, float) else str(value)

    patterns = {
        "derived": "computed as {}",
        "lower": "never negative" if keys.get("lower") == 0 else "at least {}",
        "upper": "at most {}",
        "point_masses": "a point mass at {}",
        "detection_limit": "undetected below {}",
        "top_code": "top-coded at {}",
        "only_if": "only if {}",
        "missing_codes": "{} is missing",
    }
    silent = (None, "", (), math.inf, -math.inf)
    return ", ".join(
        pattern.format(shown(keys[key])) for key, pattern in patterns.items() if keys.get(key) not in silent
    )


def range_in_words(low: float, high: float) -> str:
    """With enough digits to tell the two ends apart."""
    digits = 12 if high - low < 1e-3 * abs(high) else 6
    return f"{low:.{digits}g} to {high:.{digits}g}"


def evidence_in_words(evidence: SupportEvidence) -> list[str]:
    if not evidence.observed:
        return ["No value is observed."]
    unit = f", recorded to {written(evidence.resolution)}" if evidence.resolution else ""
    zeros = f"{evidence.zeros:,} ({evidence.zeros / evidence.observed:.1%})" if evidence.zeros else "none"
    lines = [
        f"{evidence.observed:,} values from {range_in_words(evidence.minimum, evidence.maximum)}{unit}.",
        f"Negative: {f'{evidence.negatives:,}' if evidence.negatives else 'none'}. Exactly zero: {zeros}.",
    ]
    if evidence.piles:
        lines.append(f"Piles: {'; '.join(f'{count:,} at {value:.7g}' for value, count in evidence.piles)}.")
    if evidence.gaps:
        lines.append(f"No value between {'; '.join(f'{low:.7g} and {high:.7g}' for low, high in evidence.gaps)}.")
    return lines
