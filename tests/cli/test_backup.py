import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from agent.storage.store import History
from tests.support import eventually
from tests.support.commands import stomata, write_config
from tests.support.readings import make_reading


@pytest.fixture
def command(tmp_path, mosquitto):
    return lambda *words, data_dir="data": stomata(
        *words, "-c", write_config(tmp_path, mosquitto.port, data_dir=data_dir)
    )


@pytest.fixture
def saved(tmp_path, clock, command):
    (tmp_path / "data").mkdir()
    with closing(History(tmp_path / "data/history.db", clock)) as history:
        history.add_reading(make_reading(), [], 0)
    assert command("backup", tmp_path / "saved.zip").exit_code == 0
    return tmp_path / "saved.zip"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "daemon.lock"}


def test_a_live_backup_restores_only_once_the_daemon_has_stopped(rig, command, tmp_path):
    first = rig.start().reading(1)
    for name in ("teaching/frames/a.jpg", "teaching/lessons/b.lesson", "engines/c/d.engine"):
        (rig.data_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.data_dir / name).write_text(name)
    assert "Saved 1 readings" in command("backup", tmp_path).stdout
    [file] = tmp_path.glob("stomata-bay-1-*.zip")
    assert set(ZipFile(file).namelist()) == {
        *("history.db", "config.saved.toml", "teaching/frames/a.jpg", "teaching/lessons/b.lesson")
    }
    second = rig.next_reading()
    (rig.data_dir / "teaching/frames/a.jpg").write_text("changed")

    refused = command("restore", file)
    assert refused.exit_code == 1 and "systemctl stop stomata" in refused.stderr
    rig.stop()
    assert command("restore", file).exit_code == 0
    assert rig.rows() == [first]
    assert (rig.data_dir / "teaching/frames/a.jpg").read_text() == "teaching/frames/a.jpg"
    assert (rig.data_dir / second["picture"]).exists()
    [replaced] = rig.data_dir.glob("replaced-*")
    with closing(sqlite3.connect(replaced / "history.db")) as connection:
        assert connection.execute("SELECT count(*) FROM readings").fetchone() == (2,)
    assert rig.start().reading(2)["series_id"] == first["series_id"]


def test_a_backup_with_pictures_moves_to_a_new_card(rig, command, tmp_path):
    picture = rig.start().reading(1)["picture"]
    command("backup", tmp_path / "all.zip", "--pictures")
    assert command("restore", tmp_path / "all.zip", data_dir="new").exit_code == 0
    assert (tmp_path / "new" / picture).read_bytes() == (rig.data_dir / picture).read_bytes()
    assert "leaf-1" in command("history", data_dir="new").stdout


def test_the_log_of_a_killed_daemon_is_not_applied_to_the_restored_database(saved, command, tmp_path, clock):
    with closing(History(tmp_path / "data/history.db", clock)) as history:
        history.add_reading(make_reading(), [], 0)
        as_if_killed = contents(tmp_path / "data")
    for path, data in as_if_killed.items():
        path.write_bytes(data)
    command("restore", saved)
    assert len(command("history", "--json").stdout.splitlines()) == 1


def test_backup_overwrites_nothing_and_leaves_nothing_when_it_fails(saved, command, tmp_path):
    assert "exists already" in command("backup", saved).stderr
    assert "No such file" in command("backup", tmp_path / "absent/b.zip").stderr
    assert "no history yet" in command("backup", tmp_path / "b.zip", data_dir="empty").stderr
    assert not [*tmp_path.glob("b.zip"), *tmp_path.glob(".backup*")]


def rewritten(file, change):
    database = file.with_name("changed.db")
    database.write_bytes(ZipFile(file).read("history.db"))
    change(database)
    with ZipFile(file, "w") as archive:
        archive.write(database, "history.db")


def from_the_future(database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:1000]), "cut short"),
        (lambda file: file.write_bytes((data := file.read_bytes())[:500] + b"\0" * 50 + data[550:]), "damaged"),
        (lambda file: ZipFile(file, "w").close(), "holds no history.db"),
        (lambda file: rewritten(file, lambda database: database.write_bytes(b"junk" * 2000)), "damaged"),
        (lambda file: rewritten(file, lambda database: database.write_bytes(b"")), "not a history"),
        (lambda file: rewritten(file, from_the_future), "newer release"),
        (lambda file: file.unlink(), "No such file"),
    ],
)
def test_a_bad_backup_is_named_and_changes_nothing(saved, command, tmp_path, spoil, cause):
    before = contents(tmp_path / "data")
    spoil(saved)
    done = command("restore", saved)
    assert done.exit_code == 1 and cause in done.stderr and "saved.zip" in done.stderr
    assert contents(tmp_path / "data") == before


def test_a_backup_inside_the_data_folder_holds_only_our_files_and_is_as_private(rig, command):
    picture = rig.start().reading(1)["picture"]
    for name in ("secrets/mqtt-password", "teaching/frames/notes.txt", "backups/old.zip", "pictures/mine/a.jpg"):
        (rig.data_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.data_dir / name).write_text(name)
    (rig.data_dir / "teaching/frames/link.jpg").symlink_to(rig.data_dir / "secrets/mqtt-password")
    assert command("backup", rig.data_dir / "backups", "--pictures").exit_code == 0
    [file] = rig.data_dir.glob("backups/stomata-*.zip")
    expected = {"history.db", "config.saved.toml", picture, picture.replace(".jpg", ".annotated.jpg")}
    assert set(ZipFile(file).namelist()) == expected
    assert file.stat().st_mode & 0o777 == 0o600 | (rig.data_dir / "history.db").stat().st_mode & 0o040


def test_a_backup_that_would_cost_pictures_is_refused(saved, tmp_path):
    config = write_config(tmp_path, 1)
    config.write_text(config.read_text().replace("min_free_mb = 0", "min_free_mb = 1_000_000_000"))
    assert "make it on another disk" in stomata("backup", tmp_path / "b.zip", "-c", config).stderr
    assert not [*tmp_path.glob("b.zip"), *tmp_path.glob(".backup*")]


def test_a_backup_that_is_told_to_end_leaves_nothing(saved, tmp_path):
    (tmp_path / "data/teaching/frames").mkdir(parents=True)
    os.mkfifo(tmp_path / "data/teaching/frames/endless.jpg")
    (tmp_path / "out").mkdir()
    words = [Path(sys.executable).with_name("stomata"), "backup", tmp_path / "out", "-c", write_config(tmp_path, 1)]
    with subprocess.Popen(words) as backup:
        try:
            eventually(lambda: list(tmp_path.glob("out/*/backup.zip")))
        finally:
            backup.terminate()
    assert (backup.returncode, list((tmp_path / "out").iterdir())) == (143, [])
