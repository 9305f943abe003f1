import gc
import io
import re
import subprocess
import sys
import weakref
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core.formula import quoted
from mice_core.formula.syntax import Node
from mice_core.report import descriptive_table, estimates_in_words, methods_paragraph, report_html, script
from mice_core.report.privacy import Privacy
from mice_core.study import Study
from mice_core.study.review import commented, subjects

NAME = '</script><img src=x> """ **b** {{7*7}} \\ it\'s'
LEVEL = "<b>'a'</b> \"); raise SystemExit(3) #"
COMMENT = "</div><script>alert(1)</script> ![x](y.png)"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data + "\n"


def simple(n, seed=0):
    rng = np.random.default_rng(seed)
    x, group = rng.normal(50, 10, n), rng.choice(["a", "b"], n)
    table = pd.DataFrame({"x": x, "group": group, "y": x / 10 + (group == "b") + rng.normal(size=n)})
    return table.mask(rng.random(table.shape) < 0.2)


def run(table, formula="y ~ x + group", **plan):
    models = {name: {"model": "normal" if table[name].dtype == float else "multinomial"} for name in table}
    plan = mc.Plan.from_dict({"variables": models} | ({"analysis": {"formula": formula}} if formula else {})).updated(
        plan
    )
    return Study.of(mc.impute(table, plan, m=3, iterations=10, workers=1))


@pytest.fixture(scope="module")
def hostile():
    table = simple(300).replace({"group": {"b": LEVEL}}).rename(columns={"x": NAME})
    asked = {"variable": NAME, "deltas": [5], "where": f"group == {Node('text', LEVEL)}"}
    study = run(table, f"y ~ {quoted(NAME)} + group", sensitivity=asked, variables={"y": {"lower": -np.inf}})
    study = replace(study, name=NAME).with_sensitivity(workers=1)
    return commented(study, subjects(study, study.result.layout)[0], NAME, COMMENT, "to be changed")


def test_users_text_stays_text_and_nothing_is_fetched(hostile):
    html = report_html(hostile)
    page = Page(html)
    assert all(text in page.text for text in (NAME, LEVEL, COMMENT))
    assert not {"script", "img", "iframe", "object", "image", "foreignobject"} & set(page.tags)
    assert page.tags.count("svg") >= 8
    assert all(value.startswith(("#", "data:")) for key, value in page.attributes if key.endswith(("href", "src")))
    assert not [key for key, _ in page.attributes if key.startswith("on")]
    assert not re.search(r"url\((?!#)|@import", html)
    ids = [value for key, value in page.attributes if key == "id"]
    assert len(ids) == len(set(ids))
    assert "A reviewer asks for changes to: Analysis" in page.text


def test_the_script_gives_identical_estimates(hostile, tmp_path):
    hostile.save(tmp_path / "study.mice")
    (tmp_path / "reproduce.py").write_text(script(hostile), encoding="utf-8")
    printed = subprocess.run([sys.executable, "reproduce.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    expected = hostile.result.pool(), hostile.sensitivity.table
    for text, table in zip(printed.stdout.strip().split("\n\n"), expected, strict=True):
        again = pd.read_csv(io.StringIO(text), index_col=0, dtype=str)
        assert list(again.index) == list(map(str, table.index))
        assert np.array_equal(again.map(float).to_numpy(), table.to_numpy())


def test_size_and_marks_barely_grow_with_ten_times_the_rows():
    small, large = (report_html(run(simple(n))) for n in (500, 5_000))
    assert len(large) < 1.15 * len(small)
    marks = [sum(tag in ("path", "line", "rect", "text") for tag in Page(html).tags) for html in (small, large)]
    assert marks[1] < 1.15 * marks[0]


@pytest.fixture(scope="module")
def telling():
    """One person has a level of their own and extreme values, and one variable has a single gap."""
    table = simple(300).assign(site=["north", "south"] * 150, score=np.random.default_rng(1).uniform(0.2, 9, 300))
    table.loc[0, ["site", "x", "y", "group"]] = ["Lighthouse", 137.25, 77.75, "a"]
    table.loc[1, "score"] = np.nan
    variables = {
        "x": {"upper": 137.25, "assumed": ["upper"], "model": "truncated", "missing_codes": []},
        "y": {"missing_codes": []},
    }
    return run(table, "y ~ x + site", variables=variables)


def test_nothing_of_one_person_is_in_the_report(telling):
    text = Page(report_html(telling)).text
    for secret in (
        "Lighthouse",
        "137.2",
        "137.3",
        "77.7",
        "77.8",
        f"{telling.result.pool().loc['Intercept', 'estimate']:.1f} (",
    ):
        assert secret not in text
    assert "at most [withheld]" in text
    assert "Fewer than 5 values are missing in score" in text
    assert "imputed score" not in text


def test_messages_lose_extremes_rare_levels_and_small_counts(telling):
    safe = Privacy(telling.result).text
    assert safe("x runs from 0 to 137, in 137% of 300 rows", "x") == "x runs from 0 to [withheld], in 137% of 300 rows"
    assert safe("3 gaps in x (60%) lie in a level of site, such as Lighthouse.") == (
        "fewer than 5 gaps in x lie in a level of site, such as [withheld]."
    )
    assert safe("site[T.north] and site == 'Lighthouse'") == "site[T.north] and site == '[withheld]'"


def test_an_extreme_behind_a_common_code_is_withheld():
    table = simple(300)
    table.loc[:9, "x"], table.loc[10, "x"] = 999, 111.5
    safe = Privacy(run(table, variables={"x": {"missing_codes": []}}).result).text
    assert safe("It holds 999, and otherwise at most 111.5.", "x") == "It holds 999, and otherwise at most [withheld]."


def test_the_descriptive_table_agrees_with_pandas(telling):
    result = telling.result
    table = descriptive_table(result).set_index(["Variable", "Statistic"])
    x, completed = result.table["x"], [frame["x"] for frame in result.completed_tables()]
    imputed = [values[x.isna()] for values in completed]
    for column, series in {"Observed": [x], "Imputed": imputed, "Pooled": completed}.items():
        mean, sd = np.mean([[values.mean(), values.std()] for values in series], axis=0)
        assert table.loc[("x", "Mean (SD)"), column] == f"{mean:.1f} ({sd:.1f})"
    share = np.mean([(frame["group"] == "a").mean() for frame in result.completed_tables()])
    assert table.loc[("group", "a"), "Pooled"] == f"{share:.1%}"
    assert table.loc["site", "Observed"].to_dict() == {"south": "150 (50.0%)", "2 levels, merged": "150 (50.0%)"}


def test_the_methods_tell_what_was_run_not_what_is_planned_now(hostile):
    later = replace(hostile, plan=hostile.plan.decided("y", model="pmm"), settings=replace(hostile.settings, m=50))
    text, gaps = methods_paragraph(later), hostile.table["y"].isna().sum()
    for part in (f"y in {gaps} ({gaps / 300:.1%})", "3 imputations", "10 iterations", "δ from 0 to 5", mc.__version__):
        assert part in text
    assert f"{len(hostile.table.dropna())} complete cases" in text
    assert "matching" not in text
    assert "held-out" not in text
    assert "Out of date." in report_html(later)


@pytest.mark.parametrize(
    ("table", "formula", "plan"),
    [
        (simple(200), None, {}),
        (simple(200).dropna(), "y ~ x", {}),
        (simple(16), "y ~ x", {}),
        (simple(200), "group ~ x", {"analysis": {"family": "logistic"}, "sensitivity": {"variable": "group"}}),
    ],
)
def test_any_run_can_be_reported(table, formula, plan, tmp_path):
    run(table, formula, **plan).result.report(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert page.tags.count("h2") == 11
    assert not re.search(r"\b(nan|NaN|None\b(?! was| of| needed)|inf)\b", page.text)
    assert ("odds ratio for x" in page.text) == ("sensitivity" in plan)


def test_a_study_without_imputations_has_no_report():
    with pytest.raises(mc.InputError, match="Nothing has been imputed"):
        report_html(Study(simple(20), "data"))


def test_the_methods_give_bounds_and_the_tipping_point_and_leave_nothing_to_fill_in():
    asked = {"variable": "y", "where": "group == 'b'", "deltas": [-3, -6]}
    bounded = {"x": {"model": "truncated", "lower": 0, "upper": 100}}
    study = run(simple(300), "y ~ group * x", variables=bounded, sensitivity=asked | {"term": "x"})
    assert "between 0 and 100 for x" in methods_paragraph(study)
    assert "Held at" not in (page := Page(report_html(study)).text) and "Mean of y, with its pooled 95%" in page
    study = run(simple(300), sensitivity=asked | {"term": "group[T.b]"}).with_sensitivity(workers=1)
    text, curve = methods_paragraph(study), study.current_sensitivity
    assert f"excluded 0 until these values were about {curve.shift_in_words(curve.tipping_points[0].shift)}" in text
    assert not re.search(r"\[State|\d more", text)


def test_the_script_repeats_a_run_whose_models_were_suggested():
    rng = np.random.default_rng(3)
    table = simple(150).assign(x=lambda t: t["x"] * rng.lognormal(0, 1, 150))
    result = mc.impute(table, {"analysis": {"formula": "y ~ x + group"}}, m=2, iterations=10)
    plan = plan_in(script(Study.of(result)))
    assert mc.impute(table, plan, m=2, iterations=10).digest == result.digest


def plan_in(source):
    names = {"__name__": "imported"}
    exec(source, names)
    return mc.Plan.from_dict(names["PLAN"])


def test_estimates_in_words_keep_their_signs_and_skip_what_cannot_be_read_alone():
    result = run(simple(300), "y ~ x + I(x**2) + C(group, Treatment('b'))").result
    row = result.pool().loc["C(group, Treatment('b'))[T.a]"]
    assert estimates_in_words(result.analysis(), result.layout.columns, result.pool()) == [
        f"Where group is a rather than b, y is on average {-row.estimate:#.3g} lower "
        f"(95% interval {-row.ci_high:#.3g} to {-row.ci_low:#.3g})."
    ]


def test_a_second_report_has_new_comments_and_does_not_keep_its_run_alive():
    study = run(simple(60))
    first = report_html(study)
    assert report_html(study) == first
    assert "Mind x" in report_html(commented(study, subjects(study, study.result.layout)[0], "A", "Mind x", None))
    result = weakref.ref(study.result)
    del study
    gc.collect()
    assert result() is None
