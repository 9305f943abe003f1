import gc
import stat
import weakref

import pandas as pd
import pytest

from mice_core.environment import FOLDER
from mice_core.study import Study
from mice_core.ui import copies
from mice_core.ui.room import Room
from mice_core.ui.visitor import key_of


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv(FOLDER, str(tmp_path))
    return tmp_path


def left_behind(*studies, is_hosted=False):
    room = Room()
    for study in studies:
        room.visitor("a", is_hosted).open(study, {})
        room.close()


def test_a_restart_restores_the_work_to_the_first_browser_alone(imputed):
    left_behind(imputed)
    room = Room()
    assert room.visitor("b", False).study.result.digest == imputed.result.digest
    assert room.visitor("c", False).study is None


def test_copies_are_private_and_can_be_deleted(planned, folder):
    left_behind(planned)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copies.folder(), *copies.kept())] == [0o700, 0o600]
    copies.delete_all()
    assert not list(folder.iterdir())


def test_opening_other_data_never_pushes_out_a_copy(planned, trial):
    left_behind(planned, *[Study(trial, "other.csv")] * 7)
    assert sorted(path.name.split()[0] for path in copies.kept()) == ["other"] * 5 + ["trial"]


def test_a_damaged_copy_is_reported(planned):
    left_behind(planned)
    copies.kept()[0].write_bytes(b"damaged")
    visitor = Room().visitor("a", False)
    assert visitor.study is None
    assert "could not be opened" in visitor.notes["refusal"]


def test_a_host_neither_writes_nor_reads_copies(planned, folder):
    left_behind(planned, is_hosted=True)
    assert not list(folder.iterdir())
    left_behind(planned)
    assert Room().visitor("a", True).study is None


def test_memory_is_given_back_after_the_last_tab_and_the_grace(trial):
    room, table = Room(), trial.copy()
    held, visitor = weakref.ref(table), room.visitor("a", True)
    visitor.open(Study(table, "t"), {})
    visitor.remember(key_of("value", table), table)
    del table
    room.tab_opened("a"), room.tab_opened("a"), room.tab_closed("a")
    assert room.forget_absent(grace=0) == 0
    room.tab_closed("a")
    assert room.forget_absent() == 0
    assert room.forget_absent(grace=0) == 1
    gc.collect()
    assert held() is None


def test_keys_tell_tables_by_identity_and_plans_by_content(planned):
    table = pd.DataFrame({"x": [1]})
    assert key_of(table, planned.plan) == key_of(table, planned.plan.updated({}))
    assert key_of(table) != key_of(table.copy())
    assert key_of(planned.plan) != key_of(planned.plan.with_variable("dose", lower=-9))
