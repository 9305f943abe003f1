import contextlib
import math
import random

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core import suggest
from mice_core.plan import Variable

FORMAT_1 = """
format = 1
by = "arm"
[analysis]
formula = "y ~ x"
family = "linear"
compatible = false
[variables."cost (€)"]
lower = -inf
upper = "budget"
model = "two_part"
positive_part = "normal"
point_masses = [0.0]
predictors = ["age", "cr(x, df=3)"]
varying_spread = true
[variables.health]
levels = ["Poor", "Good"]
role = "after_outcome"
[sensitivity]
variable = "y"
deltas = [-1.0, 1.0]
"""


def test_a_plan_saves_and_loads(tmp_path):
    plan = mc.Plan.from_toml(FORMAT_1)
    plan.save(tmp_path / "plan.toml")
    assert mc.Plan.load(tmp_path / "plan.toml") == plan == mc.Plan.from_dict(plan.to_dict())
    assert plan.variable("cost (€)").lower == -math.inf
    assert plan.to_dict()["variables"]["health"] == {"levels": ["Poor", "Good"], "role": "after_outcome"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[variables.x]\nlowr = 0", "unknown key 'variables.x.lowr'. Did you mean 'lower'"),
        ("format = 2", "newer"),
        ("[variables.x]\nlower = 2\nupper = 1", "lower must be below upper"),
        ("[variables.x]\nkind = 'real'", "variables.x.kind"),
        ("[analysis]\nfamily = 'linear'", "analysis.formula"),
        ("[variables", "not valid TOML"),
    ],
)
def test_a_wrong_plan_names_its_cause(text, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.Plan.from_toml(text)


def test_a_decision_is_no_longer_an_assumption():
    plan = mc.Plan().with_variable("x", lower=0, model="gamma", assumed=["lower", "model"], reason="Because.")
    assert plan.decided("x", model="lognormal").variable("x") == Variable(lower=0, model="lognormal", assumed=["lower"])
    assert plan.decided("x", lower=0).imputes_like(plan)
    assert not plan.decided("x", lower=1).imputes_like(plan)


def test_declaring_a_top_code_drops_the_bound_assumed_at_it():
    plan = mc.Plan().with_variable("x", lower=0, upper=5, model="two_part", assumed=["upper", "model"])
    assert plan.decided("x", top_code=5).variable("x") == Variable(lower=0, top_code=5)


def test_fuzzed_plans_raise_only_input_errors():
    rng, numbers = random.Random(0), np.random.default_rng(0)
    table = pd.DataFrame({"x": numbers.lognormal(size=24), "y": numbers.normal(size=24), "g": list("ab") * 12})
    table = table.assign(k=numbers.poisson(2, 24)).mask(numbers.random((24, 4)) < [0.2, 0.2, 0.1, 0.1])
    values = [0, 1, -1, 0.5, 1e300, math.nan, -math.inf, True, "", "x", "y", "g", "x + y", "g == 'a'", "x > 1", {}, []]
    values += [[0], ["x"], ["log(y)"], ["a", "b"], "count", "ordinal", "nominal", "binary", "ignore", "after_outcome"]
    values += ["pmm", "two_part", "lognormal", "gamma", "flexible", "logistic", "poisson", "__import__('os')"]
    ran = 0
    for _ in range(2500):
        keys = lambda: {key: rng.choice(values) for key in rng.sample(list(Variable.model_fields), rng.randint(1, 2))}  # noqa: E731
        content = {"variables": {rng.choice("xygk"): keys()}}
        if rng.random() < 0.5:
            content["analysis"] = {"formula": rng.choice(["y ~ x", "x ~ g * y", "log(x) ~ k"])}
        with contextlib.suppress(mc.InputError):
            ran += len(mc.impute(table, mc.Plan.from_dict(content), m=1, iterations=2).completed(0)) > 0
    assert ran > 50


def test_fuzzed_toml_raises_only_input_errors():
    rng, loaded = random.Random(0), 0
    for _ in range(2000):
        damaged = bytearray(FORMAT_1.encode())
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        with contextlib.suppress(mc.InputError):
            loaded += isinstance(mc.Plan.from_toml(bytes(damaged)), mc.Plan)
    assert 0 < loaded < 2000


def test_a_formula_edited_by_hand_gets_fresh_suggestions():
    rng = np.random.default_rng(0)
    x, noise, other = rng.normal(size=(3, 300))
    table = pd.DataFrame({"x": np.where(noise > 0.5, np.nan, x), "y": x + noise, "w": 2 * x + noise + other})
    edited = suggest(table, {"analysis": {"formula": "y ~ x"}}).updated({"analysis": {"formula": "w ~ x"}})
    assert suggest(table, edited.from_toml(edited.to_toml())) == suggest(table, {"analysis": {"formula": "w ~ x"}})
