"""The daemon of a release wrote all that is in released/. Never rewrite it; add to it for each migration."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent.storage import schema
from agent.storage.readonly import REVISION, records
from tests.support import eventually
from tests.support.commands import stomata, write_config

RELEASED = Path(__file__).with_name("released")
KEPT = ".jpg", ".lesson"


def contents(path, *more):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        names = ("readings", "stomata", "events", "advice", "labelled_frame", *more)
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


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.suffix in KEPT}


@pytest.mark.parametrize("restored", [False, True], ids=["data_dir", "backup"])
@pytest.mark.parametrize("release", sorted(RELEASED.glob("*/data")), ids=lambda folder: folder.parent.name)
def test_a_whole_installation_opens_with_nothing_lost(rig, listener, mosquitto, tmp_path, caplog, release, restored):
    """It has readings, labels, a taught model, a scale, a pause and undelivered messages."""
    copy = shutil.copytree(release, tmp_path / "original" if restored else rig.data_dir)
    before, kept = contents(copy / "history.db", "lesson"), files(copy)
    if restored:
        config = write_config(tmp_path, mosquitto.port)
        assert stomata("restore", release.with_name("backup.zip"), "-c", config).exit_code == 0
        kept = {name: data for name, data in kept.items() if name.parts[0] != "pictures"}
    old = before["readings"]
    rig.clock.advance(4 * 3600)
    page = rig.start({"source": "simulated", "width": 800, "height": 600}).page()
    for reading in old:
        listener.awaits("leaf-1/backlog", id=reading["id"])
    assert page.get("now")["health"]["paused"] == ["leaf-1"]
    assert page.get("now")["cameras"][0]["um_per_px"] == 0.5
    assert page.get("teaching")["labels"] == {"frames": 3, "complete_frames": 3, "open": 21, "closed": 30, "widths": 0}
    verdicts = {stoma["verdict"] for stoma in page.get(f"readings/{old[0]['id']}")["stomata"]}
    assert verdicts >= {"closed", "mopen", "rejected", "doubtful"}

    eventually(lambda: not page.get("teaching")["running"], 120)
    rig.command("capture")
    assert rig.reading(len(old) + 1)["leaf_id"] == old[-1]["leaf_id"]
    assert page.get("teaching")["taught"] and not page.get("now")["health"]["provider_fallback"]
    assert "unreadable" not in caplog.text
    assert kept.items() <= files(rig.data_dir).items()
    for name, rows in contents(rig.data_dir / "history.db", "lesson").items():
        assert len(rows) >= len(before[name]) > 0
        assert all(was.items() <= now.items() for was, now in zip(before[name], rows, strict=False))
