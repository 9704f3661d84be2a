import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent.core.analysis import State, Stoma
from agent.core.errors import StomataError
from agent.core.reading import FIELDS, Reading
from agent.storage import database, schema
from agent.storage.database import HistoryError
from agent.storage.readonly import REVISION, DamagedHistory, open_read_only, records
from agent.storage.store import History
from tests.support import eventually
from tests.support.readings import make_reading

STOMA = Stoma((1, 2, 30, 40), 0.9, State.MOPEN, 0.2)


def filled(path, clock, count=1):
    history = History(path, clock)
    with history.transaction():
        for _ in range(count):
            history.add_reading(make_reading(), [STOMA], 0)
    history.close()
    return path


def test_the_migrations_build_the_schema(history):
    with history.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert tuple(connection.exec_driver_sql("SELECT * FROM readings").keys()) == FIELDS
        assert MigrationContext.configure(connection).get_current_revision() == REVISION
        pragmas = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
    assert pragmas == ["wal", 2]


def test_a_reading_comes_back_as_it_went_in(history, tmp_path):
    history.add_reading(reading := make_reading(), [STOMA], 0)
    with open_read_only(tmp_path / "history.db") as connection:
        assert Reading.from_dict(*records(connection.execute("SELECT * FROM readings"))) == reading
        assert connection.execute("SELECT * FROM stoma").fetchone() == (
            1,
            0,
            1,
            2,
            30,
            40,
            0.9,
            "mopen",
            0.2,
            None,
            *[None] * 6,
        )


def test_a_full_disk_stores_all_of_a_reading_or_none(history):
    def limit(pages):
        with history.transaction() as connection:
            connection.exec_driver_sql(f"PRAGMA max_page_count = {pages}")

    limit(1)
    with pytest.raises(HistoryError, match="full"):
        history.add_reading(make_reading(), [STOMA] * 500, 0)
    limit(10_000)
    history.add_reading(make_reading(), [], 0)
    with history.transaction() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM readings").scalar() == history.outbox.depth() == 1


@pytest.mark.parametrize("offset", [0, 5 * 4096], ids=["header", "inner page"])
def test_a_damaged_database_is_set_aside_whole(tmp_path, clock, offset):
    path = filled(tmp_path / "history.db", clock, 50)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 200)
    damaged = path.read_bytes()
    with closing(History(path, clock)) as history:
        assert (history.set_aside_in / "history.db").read_bytes() == damaged
        history.add_reading(make_reading(), [], 0)
        assert history.outbox.depth() == 1


def test_a_database_from_a_newer_release_is_refused(tmp_path, clock):
    path = filled(tmp_path / "history.db", clock)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StomataError, match="newer release"):
        History(path, clock)


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("sqlite3"), reason="needs root, to be another user")
def test_a_member_of_the_group_can_read_whether_the_daemon_runs_or_not(clock):
    with tempfile.TemporaryDirectory() as folder:
        path = filled(Path(folder) / "history.db", clock)
        for entry in (path.parent, *path.parent.iterdir()):
            os.chown(entry, 0, 4242)
            entry.chmod(0o750 if entry.is_dir() else 0o640)

        def count():
            query = ["sqlite3", "-init", os.devnull, path, "SELECT count(*) FROM readings"]
            return int(subprocess.check_output(query, user=4242, group=4242, extra_groups=[]))

        assert count() == 1
        with closing(History(path, clock)) as history:
            history.add_reading(make_reading(), [], 0)
            assert count() == 2
        assert count() == 2
        subprocess.run(["sqlite3", path, "SELECT count(*) FROM readings"], check=True)  # root, without -readonly
        assert count() == 2


def test_a_reader_who_may_not_write_copes_with_a_log_that_root_has_removed(tmp_path, clock, monkeypatch):
    path = filled(tmp_path / "history.db", clock)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")  # as a killed daemon leaves it
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    with open_read_only(path) as connection:
        assert connection.execute("SELECT count(*) FROM readings").fetchone() == (1,)
        assert list(tmp_path.iterdir()) == [path]


def test_a_query_begun_while_the_daemon_was_stopped_does_not_keep_it_from_starting(tmp_path, clock):
    path = filled(tmp_path / "history.db", clock, 3)
    with open_read_only(path) as connection:
        unfinished = connection.execute("SELECT id FROM readings")
        history = History(path, clock)
        unfinished.fetchall()
    history.add_reading(make_reading(), [], 0)
    assert Path(f"{path}-wal").stat().st_size
    history.close()


def with_a_damaged_index(path):
    with open_read_only(path) as connection:
        [page] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'reading_by_camera'").fetchone()
    data = path.read_bytes()
    at = data.index(b"leaf-1", (page - 1) * 4096)
    path.write_bytes(data[:at] + b"LEAF" + data[at + 4 :])
    return path


def test_a_damaged_index_is_found_at_start(tmp_path, clock):
    with closing(History(with_a_damaged_index(filled(tmp_path / "history.db", clock, 3)), clock)) as history:
        assert history.set_aside_in


def test_a_large_database_is_checked_while_in_use_and_set_aside_at_the_next_start(tmp_path, clock, monkeypatch):
    path = with_a_damaged_index(filled(tmp_path / "history.db", clock, 3))
    monkeypatch.setattr(database, "CHECKED_AT_ONCE", 0)
    with pytest.raises(DamagedHistory), closing(History(path, clock)) as history:
        eventually(lambda: history.saved("never stored", str).load())
    assert not list(tmp_path.glob("damaged-*"))
    with closing(History(path, clock)) as history:
        assert history.set_aside_in and not list(tmp_path.glob("*-suspect"))


def test_a_false_alarm_costs_no_history(tmp_path, clock, history):
    history.add_reading(make_reading(), [], 0)
    with pytest.raises(DamagedHistory), history.transaction():
        raise sqlite3.DatabaseError("database disk image is malformed")
    history.close()
    with closing(History(tmp_path / "history.db", clock)) as again:
        assert again.outbox.depth() == 1 and not list(tmp_path.glob("*-suspect"))


def test_damage_that_one_thread_meets_stops_the_others(history):
    with pytest.raises(DamagedHistory), history.transaction():
        raise sqlite3.DatabaseError("database disk image is malformed")
    with pytest.raises(DamagedHistory, match="malformed"):
        history.saved("anything", str).load()
