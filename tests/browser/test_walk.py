import tomllib
import urllib.error
import urllib.request

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from benchmarks.app import serving

# Each of these would be drawn, fetched or rewritten if it were taken for Markdown.
AWKWARD = "![x](/seen.png) *b* :smile: $a$ <i>"


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(5)
    dose = rng.normal(size=150)
    table = pd.DataFrame({"dose": dose, "score": dose + rng.normal(size=150), AWKWARD: "same"}).round(3)
    table.loc[:29, "dose"] = -99
    table.to_csv(tmp_path / "trial.csv", sep=";", decimal=",", index=False)
    return tmp_path / "trial.csv"


def enter(tab, label, text):
    tab.page.get_by_label(label, exact=True).fill(text)
    tab.page.keyboard.press("Enter")
    tab.settle()


def test_from_upload_to_download_and_on_after_a_restart(visit, data, tmp_path):
    with serving(tmp_path) as server:
        tab = visit(server.url)
        tab.open()
        tab.upload(data)
        assert AWKWARD in tab.text
        tab.click("Yes")  # -99 means missing
        enter(tab, "Formula", f"score ~ `{AWKWARD}!`")
        assert AWKWARD in tab.page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")
        enter(tab, "Formula", "score ~ dose")
        for title in ("Support", "Shape", "Models", "Compatibility", "Impute"):
            tab.go(title)
        enter(tab, "Imputations", "4")
        tab.click("Impute")
        assert "4 imputations" in tab.text
        tab.go("Check")

        tab.open("results")  # as a refresh does
        estimates = pd.read_csv(tab.download("Estimates (CSV)"), index_col="term")
        tab.page.get_by_role("tab", name="Downloads").click()
        completed = pd.read_csv(tab.download("completed.csv"))
        plan = tomllib.loads(tab.download("plan.toml").read_text())
    expected = mc.impute(mc.read_table(data), plan, m=4)
    assert estimates["estimate"].tolist() == pytest.approx(expected.pool()["estimate"].tolist(), rel=1e-9)
    assert completed.loc[completed[".imp"] == 4, "dose"].tolist() == pytest.approx(
        expected.completed(3)["dose"].tolist()
    )

    with serving(tmp_path) as server:
        tab = visit(server.url)
        tab.open("results")
        assert "pooled over 4 imputations" in tab.text
        elsewhere = urllib.request.Request(server.url, headers={"Host": "elsewhere.example"})
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(elsewhere)


def test_a_room_asks_its_passphrase_and_keeps_visitors_apart(visit, data, tmp_path):
    with serving(tmp_path / "copies", "--hosted", "--passphrase", "open up") as server:
        first, second = visit(server.url), visit(server.url)
        first.open("data")
        enter(first, "Passphrase", "wrong")
        assert "not the passphrase" in first.text
        enter(first, "Passphrase", "open up")
        first.upload(data)
        first.click("Yes")
        first.click("Accept suggestions and impute")
        assert "This table (CSV)" in first.text  # with no analysis, Results opens on the pooled means

        second.open("data")
        enter(second, "Passphrase", "open up")
        assert "Open your data" in second.text
        first.open("data")
        assert "trial.csv" in first.text
    assert not (tmp_path / "copies").exists()
