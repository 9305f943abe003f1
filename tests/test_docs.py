"""The manual's examples run, its plans load and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import mice_core as mc
from mice_core.models import MODELS
from mice_core.plan import Analysis, Variable

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    assert len(namespace) > 1


def test_plans_load():
    plans = [mc.Plan.from_toml(block) for page in PAGES for block in blocks(page, "toml")]
    assert plans and mc.Plan() not in plans


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_model_and_key_is_described():
    text = (ROOT / "docs" / "models.md").read_text() + (ROOT / "docs" / "plan.md").read_text()
    assert [name for name in (*MODELS, *Variable.model_fields, *Analysis.model_fields) if f"`{name}`" not in text] == []
