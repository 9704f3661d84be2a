"""The daemon of a release wrote each file in released/. Never rewrite one; add one for each migration."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent.history import schema
from agent.history.reader import REVISION, records

RELEASED = Path(__file__).with_name("released")


def contents(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        names = ("readings", "stomata", "events", "advice", "labelled_frame")
        return {name: records(connection.execute(f"SELECT * FROM {name}")) for name in names}


def test_there_is_one_for_the_newest_format():
    assert (RELEASED / f"{REVISION}.db").exists()


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.db")), ids=lambda file: file.name)
def test_the_daemon_carries_on_from_it(rig, listener, file):
    rig.data_dir.mkdir()
    before = contents(shutil.copy(file, rig.data_dir / "history.db"))
    old = before["readings"]
    rig.clock.advance(3600)
    rig.start({"source": "simulated", "width": 800, "height": 600})  # the leaf that it last saw
    assert rig.reading(len(old) + 1)["leaf_id"] == old[-1]["leaf_id"]
    listener.awaits("leaf-1/backlog", id=old[0]["id"])
    with rig.daemon.history.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    for name, rows in contents(rig.data_dir / "history.db").items():
        assert len(rows) >= len(before[name]) > 0
        assert all(was.items() <= now.items() for was, now in zip(before[name], rows, strict=False))
