"""What there is to review in a study, and where each sign-off stands."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from mice_core.errors import InputError
from mice_core.findings import Finding
from mice_core.joint import Layout, model_for
from mice_core.study.comments import LONGEST_NAME, LONGEST_TEXT, Comment, Verdict
from mice_core.study.study import Study
from mice_core.study.wording import PLACES, analysis_in_words, place_in_words, support_in_words
from mice_core.words import listing

State = Literal["open", "accepted", "to be changed", "out of date"]
_REMARKS = {"assumed", "reason"}


@dataclass(frozen=True)
class Subject:
    """A decision or a finding. `covers` digests its substance, never its wording."""

    key: str
    title: str
    text: str
    covers: str
    finding: Finding | None = None

    def comments(self, study: Study) -> list[Comment]:
        return [comment for comment in study.comments if comment.subject == self.key]

    def state(self, study: Study) -> State:
        """Each person's last verdict counts, for as long as what it covered stands. One objection outweighs."""
        last = {comment.author.casefold(): comment for comment in self.comments(study) if comment.verdict}
        standing = {comment.verdict for comment in last.values() if comment.covers == self.covers}
        if standing:
            return "to be changed" if "to be changed" in standing else "accepted"
        return "out of date" if last else "open"


def subjects(study: Study, layout: Layout, findings: Sequence[Finding] = ()) -> list[Subject]:
    """The `findings` on the study's result, then the decisions of the plan that `layout` holds."""
    found: dict[str, Subject] = {}
    for finding in (finding for finding in findings if finding.kind != "missing_at_random"):  # that is a decision
        key = json.dumps([finding.kind, finding.variable, finding.predictor])
        while key in found:
            key += "+"
        about = f"{finding.variable}: " if finding.variable else ""
        kind = finding.kind.replace("_", " ")
        title = (about + kind if about else kind.capitalize()) + (
            f" ({finding.predictor})" if finding.predictor else ""
        )
        found[key] = Subject(key, title, finding.message, _digest(_run(study), finding.severity), finding)
    return [*found.values(), *_decisions(study, layout)]


def _decisions(study: Study, layout: Layout) -> Iterator[Subject]:
    plan = layout.plan
    if layout.analysis:
        manner = "compatibly with it" if layout.is_compatible else "by ordinary chained equations"
        text = f"The analysis is the {analysis_in_words(layout)}. Gaps are imputed {manner}."
        yield Subject("analysis", "Analysis", text, _digest(layout.analysis.plan.model_dump(exclude_defaults=True)))

    places = {name: layout.place(name) if name in layout.usable else "ignore" for name in layout.columns}
    text = f"Given {listing(layout.usable, 30)}, whether a value is missing is taken not to depend on the value itself."
    if layout.is_compatible:
        text += "".join(
            f" {PLACES[place].capitalize()}: {listing(names, 30)}."
            for place in ("after_outcome", "covariates_only")
            if (names := layout.placed(place))
        )
    if unused := [name for name in layout.columns if name not in layout.usable]:
        text += f" Not used: {listing(unused, 30)}."
    if plan.by:
        text += f" Each level of {plan.by} is imputed separately."
    entries = {n: plan.variable(n).model_dump(exclude=_REMARKS | {"role"}, exclude_none=True) for n in layout.columns}
    complete = {name: entry for name, entry in entries.items() if name not in {*layout.modelled, *layout.derived}}
    yield Subject("assumption", "Missing at random", text, _digest(places, plan.by, layout.size, complete))

    for name in (*layout.derived, *layout.modelled):
        variable, gaps = plan.variable(name), int(layout.gaps(name).sum())
        if name in layout.derived:
            terms, text = [], f"Computed in every imputation as {variable.derived}."
        else:
            terms = [term.text for term in layout.terms(name)[0]]
            text = (
                f"{place_in_words(layout, name).capitalize()}, with {gaps:,} missing. "
                f"Support: {support_in_words(layout, name)}. Model: {model_for(layout.columns[name], variable).label}, "
                f"on {listing(terms, 30) or 'no predictors'}. {variable.reason or 'The analyst chose it.'}"
            )
        covers = _digest(entries[name], places[name], sorted(terms), gaps, plan.by)
        yield Subject(f"variable {name}", f"{'Formula' if variable.derived else 'Model'} of {name}", text, covers)

    if result := study.result:
        text = f"{result.m} imputations of {result.iterations} iterations each, from seed {result.seed}."
        yield Subject("results", "Imputations and estimates", text, _digest(_run(study)))
    if curve := study.current_sensitivity:
        covers = _digest(_run(study), curve.variable, curve.where, curve.term, curve.deltas)
        yield Subject("sensitivity", "Sensitivity analysis", curve.verdict, covers)


def _run(study: Study) -> tuple[str | None, bool]:
    return study.result.digest if study.result else None, study.is_out_of_date


def _digest(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def commented(study: Study, subject: Subject, author: str, text: str = "", verdict: Verdict | None = None) -> Study:
    author, text = " ".join(author.split()), text.strip()
    if not author:
        raise InputError("Give your name, so that others know whose comment this is.")
    if not text and verdict != "accepted":
        raise InputError("Say what should be changed." if verdict else "Write a comment first.")
    if len(author) > LONGEST_NAME or len(text) > LONGEST_TEXT:
        raise InputError(f"A name has at most {LONGEST_NAME} characters, and a comment {LONGEST_TEXT:,}.")
    comment = Comment(
        subject=subject.key, title=subject.title, covers=subject.covers, author=author, text=text, verdict=verdict
    )
    return replace(study, comments=(*study.comments, comment))


def merged(study: Study, copy: Study) -> Study:
    """With the comments of a colleague's `copy` added, each once. Nothing else of it is taken."""
    if not study.table.equals(copy.table):
        raise InputError(f"That study holds other data ('{copy.name}'), so its comments are not about this one.")
    comments = {comment.id: comment for comment in (*copy.comments, *study.comments)}
    return replace(study, comments=tuple(sorted(comments.values(), key=lambda comment: comment.time)))
