from dataclasses import replace

import pytest

import mice_core as mc
from mice_core.joint import Layout
from mice_core.study import Study
from mice_core.study.review import commented, merged, subjects
from mice_core.study.wording import differences


def by_key(study):
    return {subject.key: subject for subject in subjects(study, Layout.of(study.table, study.plan))}


def states(study):
    return {key: subject.state(study) for key, subject in by_key(study).items()}


@pytest.fixture
def signed(result):
    study = Study.of(result)
    for subject in by_key(study).values():
        study = commented(study, subject, "Supervisor", verdict="accepted")
    return study


def stale(study):
    return {key for key, state in states(study).items() if state == "out of date"}


def test_a_sign_off_goes_out_of_date_with_what_it_covered_and_nothing_else(signed):
    assert set(states(Study.load(signed.to_bytes())).values()) == {"accepted"}
    assert stale(replace(signed, plan=signed.plan.decided("weight", model="lognormal"))) == {
        "variable weight",
        "results",
    }
    assert stale(replace(signed, plan=signed.plan.with_variable("weight", reason="Reworded."))) == set()
    assert stale(replace(signed, settings=replace(signed.settings, seed=2))) == {"results"}
    changed = stale(replace(signed, plan=signed.plan.updated({"analysis": {"formula": "y ~ bmi * smokes"}})))
    assert {"analysis", "variable y", "results"} <= changed
    assert "variable grade" not in changed


def test_an_objection_stands_until_its_author_withdraws_it(signed):
    subject = by_key(signed)["analysis"]
    study = commented(signed, subject, "Clinician", "Adjust for grade.", "to be changed")
    study = commented(study, subject, "Supervisor", verdict="accepted")
    assert subject.state(commented(study, subject, "Clinician", "A remark.")) == "to be changed"
    assert subject.state(commented(study, subject, "clinician", verdict="accepted")) == "accepted"


@pytest.mark.parametrize(
    ("author", "text", "verdict", "message"),
    [
        (" ", "x", None, "name"),
        ("A", "", None, "Write"),
        ("A", "", "to be changed", "what"),
        ("A", "x" * 5001, None, "at most"),
    ],
)
def test_an_incomplete_comment_is_refused(signed, author, text, verdict, message):
    with pytest.raises(mc.InputError, match=message):
        commented(signed, by_key(signed)["analysis"], author, text, verdict)


def test_merging_takes_each_comment_once_and_nothing_else(signed):
    copy = Study.load(signed.to_bytes())
    copy = replace(copy, plan=copy.plan.decided("weight", model="gamma"))
    copy = commented(copy, by_key(copy)["variable weight"], "Colleague", "Gamma is better.", "to be changed")
    mine = commented(signed, by_key(signed)["results"], "Analyst", "Meanwhile.")
    both = merged(merged(mine, copy), copy)
    assert [comment.author for comment in both.comments[len(signed.comments) :]] == ["Colleague", "Analyst"]
    assert both.plan == mine.plan
    assert states(both)["variable weight"] == "accepted"  # the colleague judged another model
    with pytest.raises(mc.InputError, match="other data"):
        merged(mine, Study(mine.table.iloc[1:], "other"))


def test_plans_are_compared_in_plain_words():
    old = mc.Plan.from_dict(
        {"analysis": {"formula": "y ~ x"}, "variables": {"x": {"model": "normal", "predictors": ["a", "b"]}}}
    )
    changes = {"model": "lognormal", "lower": 0, "predictors": ["c", "a"], "varying_spread": True, "reason": "r"}
    new = old.updated(
        {"analysis": {"compatible": False}, "variables": {"x": changes}, "sensitivity": {"variable": "x"}}
    )
    assert differences(old, old.with_variable("x", predictors=["b", "a"], assumed=["model"])) == []
    assert differences(old, new) == [
        "The analysis: the compatible imputation is now off instead of on.",
        "x: the lower bound, left open before, is now 0.",
        "x: the model is now Log-normal instead of Normal.",
        "x: its model gains c; it loses b.",
        "x: its spread now varies with the predictors.",
        "The sensitivity analysis of x is added.",
    ]
