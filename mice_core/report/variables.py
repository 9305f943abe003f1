"""The report on each variable: its model and why, and its imputed values beside the observed ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from mice_core.advice import compare
from mice_core.advice.candidates import candidates
from mice_core.advice.heldout import Gain
from mice_core.advice.revising import piloted
from mice_core.errors import InputError
from mice_core.report.blocks import Block, Facts, Heading, Table, Text
from mice_core.report.descriptive import descriptive_table
from mice_core.report.evidence import Evidence
from mice_core.report.privacy import count
from mice_core.study.wording import joined, place_in_words, support_in_words

_MOST_COMPARED = 3  # each takes about a second


def models(evidence: Evidence) -> Iterator[Block]:
    layout, safe = evidence.layout, evidence.privacy.text
    if not layout.modelled:
        yield Text("No variable needed a model.")
        return
    order = list(dict.fromkeys([*evidence.by_weight, *layout.modelled]))
    standings = _standings(evidence, evidence.by_weight[:_MOST_COMPARED])
    yield Text(
        "Support is the set of values that a variable can take. Among predictors, scores(x) is x on the scale of its "
        "normal scores, cr(x) a natural cubic spline, and a*b both variables with their interaction.",
        "small",
    )
    for name in layout.derived:
        yield Facts({"Formula": safe(f"Computed in every imputation as {layout.plan.variable(name).derived}.")}, name)
    for name in order:
        variable, factor = layout.plan.variable(name), evidence.result.joint.factors[name][0]
        assumed = {"lower", "upper", "point_masses"}.intersection(variable.assumed or ())
        support = _support(evidence, name) + " (inferred from the data, not confirmed)" * bool(assumed)
        listed = [candidate for candidate in candidates(layout, name) if candidate.model.label != factor.model.label]
        ruled_out = defaultdict(list)
        for candidate in listed:
            if not candidate.is_admissible:
                ruled_out[candidate.refusal or candidate.objection].append(candidate.model.title)
        others = standings.get(name) or {"Alternatives": _titles([c.model.label for c in listed if c.is_admissible])}
        facts = {
            "Model": f"{factor.model.label}. {factor.model.assumes}",
            "Reason": variable.reason
            or ("The default for its kind." if "model" in (variable.assumed or ()) else "The analyst chose it."),
            **others,
            "Ruled out": "; ".join(f"{joined(dict.fromkeys(titles))}: {why}" for why, titles in ruled_out.items()),
        }
        gaps = int(layout.gaps(name).sum())
        role = (
            f"{count(gaps, layout.size)} imputed" if gaps else "complete, but its model weighs other variables' draws"
        )
        yield Facts(
            {
                "Role": f"{place_in_words(layout, name).capitalize()}; {role}",
                "Support": support,
                "Predictors": safe(", ".join(term.text for term in factor.terms) or "None"),
                **{question: safe(answer, name) for question, answer in facts.items()},
            },
            name,
        )


def _support(evidence: Evidence, name: str) -> str:
    column = evidence.layout.columns[name]
    if not evidence.privacy.rare_levels.get(name):
        text = support_in_words(evidence.layout, name)
        return evidence.privacy.text(text[0].upper() + text[1:], name)
    shown = [level for level in map(str, column.levels) if level not in evidence.privacy.rare_levels[name]]
    return f"{column.kind.capitalize()}: {', '.join([*shown, 'and rare levels that are withheld'])}"


def _titles(labels: list[str]) -> str:
    return "; ".join(labels)


def _standings(evidence: Evidence, names: list[str]) -> dict[str, dict[str, str]]:
    """The other candidates by how they did on held-out rows, compared afresh."""
    standings: dict[str, dict[str, str]] = {}
    try:
        advisor = piloted(evidence.layout) if names else None
        for name in names:
            assert advisor
            table, used = (
                compare(advisor, name).table.dropna(subset="loss"),
                evidence.result.joint.factors[name][0].model.label,
            )
            is_worse = [Gain(row.loss / 100, row.loss_error / 100).is_clear for row in table.itertuples()]
            labels = [f"{label} (the model used)" if label == used else label for label in table["label"]]
            if len(table) > 1:
                standings[name] = {
                    "About as good": _titles(
                        [x for x, worse in zip(table["label"], is_worse) if not worse and x != used]
                    ),
                    "Clearly worse": _titles([label for label, worse in zip(labels, is_worse) if worse]),
                }
    except InputError:  # the pilot that compares models can fail where the run itself did not
        pass
    return standings


def observed_and_imputed(evidence: Evidence) -> Iterator[Block]:
    yield Text(
        "If values are missing at random, imputed and observed ones may rightly differ overall. "
        "They should agree more closely among similar people."
    )
    yield Heading("All variables")
    table = descriptive_table(evidence.result)
    yield Table(table, text_columns=3)
    yield Text("Unweighted. Imputed and pooled figures are averages over the imputations.", "small")
