"""The report: one HTML file with no script, no outside reference and nothing on any one person."""

from __future__ import annotations

from datetime import date
from importlib.resources import files
from os import PathLike

import jinja2

from mice_core.charts import style
from mice_core.files import write_atomically
from mice_core.report import closing, contrasts, imputation, opening, outcome, variables
from mice_core.report.blocks import Block
from mice_core.report.evidence import Evidence
from mice_core.sampler import Progress
from mice_core.study import Study

_SECTIONS = {
    "Verdict": opening.verdict,
    "Estimates": outcome.estimates,
    "Sensitivity": outcome.sensitivity,
    "Missing values": opening.missing_values,
    "Models": variables.models,
    "Compatibility": imputation.compatibility,
    "Convergence": imputation.convergence,
    "Observed and imputed": contrasts.observed_and_imputed,
    "Comments": closing.comments,
    "Limits": closing.limits,
    "Methods and reproduction": closing.reproduction,
}
_OF_THE_RUN = ("Estimates", "Missing values", "Models", "Compatibility", "Convergence", "Observed and imputed")


def prepare_report(study: Study, progress: Progress | None = None) -> None:
    """Work out the slow sections now, so that `report_html` answers at once."""
    evidence = Evidence(study)
    for done, title in enumerate(_OF_THE_RUN):
        if progress:
            progress(done / len(_OF_THE_RUN), title)
        _section(evidence, title)


def _section(evidence: Evidence, title: str) -> list[Block]:
    blocks = _SECTIONS[title](evidence)
    return evidence.once(title, lambda: list(blocks)) if title in _OF_THE_RUN else list(blocks)


def report_html(study: Study) -> str:
    """On the study's result as it was run. It includes the sensitivity analysis if that is up to date."""
    evidence = Evidence(study)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        name=study.name,
        byline=f"{date.today():%d %B %Y}".lstrip("0") + " · MICE Workbench · aggregates only",
        colours=style.SEVERITY | {"fine": style.MODEL},
        sections={title: _section(evidence, title) for title in _SECTIONS},
    )


def save_report(study: Study, path: str | PathLike[str]) -> None:
    write_atomically(path, report_html(study).encode())
