"""The report on each variable: its support, its model, the reason and the alternatives."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from mice_core.advice.candidates import Candidate, candidates
from mice_core.formula import Term
from mice_core.models import Model
from mice_core.report.blocks import Block, Facts, Heading, Table, Text
from mice_core.report.evidence import Evidence
from mice_core.report.privacy import count
from mice_core.study.wording import place_in_words, support_in_words
from mice_core.words import listing

_Objections = dict[str, str]  # why -> which models


def models(evidence: Evidence) -> Iterator[Block]:
    layout, safe = evidence.layout, evidence.privacy.text
    order = list(dict.fromkeys([*evidence.by_weight, *layout.modelled]))
    used = {name: evidence.result.joint.factors[name][0].model for name in order}
    if not used:
        yield Text("No variable needed a model.")
        return
    titles = {name: model.title for name, model in used.items()}
    titles |= {name: safe(f"Computed as {layout.plan.variable(name).derived}") for name in layout.derived}
    rows = [
        (n, place_in_words(layout, n), title, count(int(layout.gaps(n).sum()), layout.size))
        for n, title in titles.items()
    ]
    yield Table(pd.DataFrame(rows, columns=["Variable", "Role", "Model", "Imputed"]), text_columns=3)

    listed = {name: candidates(layout, name) for name in order}
    objections = {name: _objections(listed[name], used[name]) for name in order}
    tally = Counter(pair for found in objections.values() for pair in found.items())
    usual = [pair for pair, times in tally.items() if times > 2]
    for name in order:
        variable = layout.plan.variable(name)
        is_default = "model" in (variable.assumed or ())
        admissible = [c.model.label for c in listed[name] if c.is_admissible and c.model.label != used[name].label]
        ruled_out = [which if (why, which) in usual else f"{which} ({why})" for why, which in objections[name].items()]
        facts = {
            "Support": _support(evidence, name),
            "Model": used[name].label,
            "Predictors": _predictors(evidence.result.joint.factors[name][0].terms),
            "Reason": variable.reason or ("The default for its kind." if is_default else "The analyst chose it."),
            "Alternatives": "; ".join(admissible),
            "Ruled out": "; ".join(ruled_out),
        }
        yield Facts(
            {key: safe(text, None if key in ("Reason", "Predictors") else name) for key, text in facts.items()}, name
        )

    yield Heading("What these models assume")
    assumptions = {model.title: model.assumes for model in used.values()}
    yield Table(pd.DataFrame(assumptions.items(), columns=["Model", "Assumption"]), text_columns=2)
    if usual:
        reasons = "; ".join(f"{which}, as {why}" for why, which in usual)
        yield Text(safe(f"Where no reason is given above, these were ruled out: {reasons}."), "small")
    yield Text("Among predictors, cr(x) is a natural cubic spline, and a:b an interaction.", "small")


def _support(evidence: Evidence, name: str) -> str:
    column, rare = evidence.layout.columns[name], evidence.privacy.rare_levels.get(name)
    if rare:
        shown = [level for level in map(str, column.levels) if level not in rare]
        return f"{column.kind.capitalize()}: {', '.join([*shown, 'and rare levels that are withheld'])}"
    text = support_in_words(evidence.layout, name)
    is_assumed = {"lower", "upper", "point_masses"} & {*(evidence.layout.plan.variable(name).assumed or ())}
    return text[0].upper() + text[1:] + " (inferred from the data, not confirmed)" * bool(is_assumed)


def _predictors(terms: tuple[Term, ...]) -> str:
    scored = [term.names[0] for term in terms if term.text == f"scores({term.names[0]})"]
    others = [term.text for term in terms if term.text != f"scores({term.names[0]})"]
    parts = [", ".join(others), f"the normal scores of {listing(scored, len(scored))}" * bool(scored)]
    return "; ".join(filter(None, parts)) or "None"


def _objections(listed: list[Candidate], used: Model) -> _Objections:
    """A kind of model is ruled out only if every form of it is."""
    standing = {used.title, *(candidate.model.title for candidate in listed if candidate.is_admissible)}
    found: dict[str, list[str]] = defaultdict(list)
    for title, candidate in {candidate.model.title: candidate for candidate in reversed(listed)}.items():
        if title not in standing:
            found[str(candidate.refusal or candidate.objection)].insert(0, title)
    return {why: listing(titles, 30) for why, titles in reversed(found.items())}
