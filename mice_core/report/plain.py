"""Estimates as sentences, for readers who do not read tables of coefficients."""

from __future__ import annotations

from collections import Counter

import pandas as pd

from mice_core.columns import Columns
from mice_core.formula import AnalysisModel
from mice_core.words import short


def estimates_in_words(analysis: AnalysisModel, columns: Columns, pooled: pd.DataFrame) -> list[str]:
    """One for each coefficient that can be read alone: of a variable that enters once, and as it is."""
    uses = Counter(name for term in analysis.terms for name in term.names)
    sentences = []
    for term in (term for term in analysis.terms if term.is_plain and uses[term.names[0]] == 1):
        column = columns[term.names[0]]
        levels = [label.partition("[T.")[2][:-1] for label in term.labels]
        reference = next((level for level in map(str, column.levels) if level not in levels), None)
        for label, level in zip(term.labels, levels):
            if level and reference:
                change = f"Where {column.name} is {level} rather than {reference}"
            elif not level:
                change = f"Where {column.name} is " + ("1 rather than 0" if term.is_indicator else "higher by 1")
            else:
                continue
            if label in pooled.index:
                sentences.append(f"{change}, {_effect(analysis, pooled.loc[label])}")
    return sentences


def _effect(analysis: AnalysisModel, row: pd.Series) -> str:
    outcome = analysis.formula.outcome[0]
    doubt = " The data leave the direction open." * bool(row["ci_low"] <= 0 <= row["ci_high"])
    if analysis.family == "linear":
        sign, side = (1, "higher") if row["estimate"] >= 0 else (-1, "lower")
        size, low, high = (short(x, 3) for x in (abs(row["estimate"]), *sorted(sign * row[["ci_low", "ci_high"]])))
        return f"{outcome} is on average {size} {side} (95% interval {low} to {high}).{doubt}"
    quantities = {"logistic": f"odds of {analysis.event} are", "cox": f"hazard of {analysis.event} is"}
    digits = 3 if row["ratio_high"] - row["ratio_low"] > 0.05 else 5
    ratio, low, high = (short(x, digits) for x in row[["ratio", "ratio_low", "ratio_high"]])
    quantity = quantities.get(analysis.family, f"rate of {outcome} is")
    return f"the {quantity} {ratio} times as high (95% interval {low} to {high}).{doubt}"
