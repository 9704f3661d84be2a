import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from agent.storage.store import History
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
