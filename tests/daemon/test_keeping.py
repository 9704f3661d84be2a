"""No reading is lost in silence, whatever happens to the database."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from agent.core.analysis import State, Stoma
from agent.core.part import Part
from agent.daemon.loop import Loop
from agent.storage.readonly import DamagedHistory
from agent.storage.store import History
from agent.storage.waiting import LostReadings, Waiting, WaitingReading
from tests.support import eventually
from tests.support.readings import make_reading


@contextmanager
def locked(rig):
    with closing(sqlite3.connect(rig.data_dir / "history.db", timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_a_database_that_is_deleted_in_use_is_written_back(rig, listener):
    first = rig.start().reading(1)
    for file in rig.data_dir.glob("history.db*"):
        file.unlink()
    rig.command("capture")
    assert "written back" in listener.awaits("alert", code="history_damaged")["message"]
    rig.stop()
    assert rig.rows()[0] == first and len(rig.rows()) == 2


@pytest.mark.parametrize("then", [lambda history: history.outbox.depth(), lambda history: None], ids=["used", "closed"])
def test_a_file_that_takes_its_place_is_kept_aside(tmp_path, clock, then):
    with closing(History(tmp_path / "history.db", clock)) as history:
        history.add_reading(make_reading(), [], 0)
        (tmp_path / "other").write_text("another file")
        (tmp_path / "other").rename(tmp_path / "history.db")
        then(history)
    assert [file.read_text() for file in tmp_path.glob("damaged-*/*")] == ["another file"]
    with closing(History(tmp_path / "history.db", clock)) as history:
        assert (history.outbox.depth(), history.mishap) == (1, None)


def test_a_database_that_was_emptied_raises_the_alert(rig, listener):
    rig.data_dir.mkdir()
    (rig.data_dir / "history.db").touch()
    rig.start()
    assert "damaged-" in listener.awaits("alert", code="history_damaged")["message"]


def test_a_database_that_is_emptied_in_use_takes_no_more(tmp_path, clock):
    History(tmp_path / "history.db", clock).close()
    with closing(History(tmp_path / "history.db", clock)) as history:
        history.add_reading(make_reading(), [], 0)
        os.truncate(tmp_path / "history.db", 0)
        with pytest.raises(DamagedHistory, match="emptied"):
            history.add_reading(make_reading(), [], 0)
    with closing(History(tmp_path / "history.db", clock)) as history:
        assert history.set_aside_in


def test_readings_that_wait_for_a_lock_outlive_a_stop_and_are_stored_once(rig, listener, tmp_path):
    rig.start().reading(1)
    rig.settle()
    with locked(rig):
        rig.command("capture")
        eventually(lambda: list(rig.data_dir.glob("waiting/*.json")))
        rig.stop()
    shutil.copy(*rig.data_dir.glob("waiting/*.json"), rig.data_dir / "waiting/000000007.json")  # as after a crash
    rig.start().reading(3)
    _, waited, _ = rig.rows()
    assert listener.awaits("leaf-1/backlog", id=waited["id"])["total"] == waited["total"]
    assert len(rig.rows(f"SELECT * FROM stoma WHERE reading_seq = {waited['seq']}")) == waited["total"] > 0
    assert not (rig.data_dir / "waiting").exists() and "internal_fault" not in rig.alerts()


def test_a_waiting_reading_comes_back_as_it_was(tmp_path):
    entry = WaitingReading(make_reading(), [Stoma((1.0, 2.0, 30.0, 40.0), 0.9, State.MOPEN, 0.2, 7)], 5.0)
    (waiting := Waiting(tmp_path)).add(entry)
    waiting.keep()
    again = Waiting(tmp_path).oldest
    assert (again.reading.to_dict(), again.stomata) == (entry.reading.to_dict(), entry.stomata)


def test_readings_that_can_be_kept_nowhere_make_the_stop_a_failure(tmp_path, clock):
    (tmp_path / "waiting").write_text("in the way")
    (waiting := Waiting(tmp_path)).add(WaitingReading(make_reading(), []))
    loop, stopped = Loop(clock), []
    loop.parts = [earlier := Part(), recorder := Part()]
    earlier.stop, recorder.stop = lambda: stopped.append(True), waiting.keep
    loop.stop()
    with pytest.raises(LostReadings, match="could not be stored: 1"):
        loop.run()
    assert stopped
