import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone

import pytest

from agent.config import Storage
from agent.core.analysis import State, Status, Stoma
from agent.storage import retention
from agent.storage.pictures import MB, Pictures
from agent.storage.retention import Retention
from agent.storage.store import History
from tests.support.readings import make_reading

STOMA = Stoma((1, 2, 30, 40), 0.9, State.MOPEN, 0.2)
SOON = {"thin_pictures_after": "1d", "thin_stomata_after": "2d"}


class Season:
    def __init__(self, folder, clock, history, **limits):
        self.folder, self.clock, self.history = folder, clock, history
        self.pictures = Pictures(folder, storage := Storage(**{"min_free_mb": 0} | limits))
        self.retention = Retention(storage, history, self.pictures)

    def measure(self, count, stomata=1, picture=b"raw", status=lambda number: Status.OK):
        with self.history.transaction():
            for number in range(count):
                reading = make_reading(taken_at=self.clock.now(), status=status(number))
                stored = replace(reading, picture=picture and self.pictures.add(reading, picture, picture))
                self.history.add_reading(stored, [STOMA] * stomata, None)
                self.retention.prune()
                self.clock.advance(600)
        return self

    def column(self, query):
        with self.history.transaction() as connection:
            return connection.exec_driver_sql(query).scalars().all()

    def with_pictures(self):
        pictures = self.column("SELECT picture FROM reading ORDER BY seq")
        return [seq for seq, picture in enumerate(pictures, 1) if picture and (self.folder / picture).exists()]

    def with_stomata(self):
        return self.column("SELECT DISTINCT reading_seq FROM stoma ORDER BY 1")


@pytest.fixture
def season(tmp_path, clock, history, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(clock, "monotonic", lambda: -clock._origin + origin)  # only `advance` moves it
    origin = clock._origin + 100
    return lambda **limits: Season(tmp_path, clock, history, **limits)


def test_old_pictures_and_stomata_thin_to_one_an_hour_and_readings_stay(season, tmp_path):
    done = season(**SOON).measure(3 * 144)
    for kept, thinned, whole in [(done.with_pictures(), 250, 144), (done.with_stomata(), 110, 288)]:
        assert [seq for seq in kept if seq < thinned] == list(range(1, thinned, 6))
        assert kept[-whole:] == list(range(433 - whole, 433))
    assert done.column("SELECT count(*) FROM readings") == [432]
    files = list(tmp_path.glob("pictures/*/*"))
    assert len(files) == 2 * len(done.with_pictures()) and done.pictures.bytes == 3 * len(files)


def test_an_hour_that_began_badly_still_keeps_a_good_frame(season):
    done = season(**SOON).measure(200, status=lambda number: Status.OK if number % 6 > 2 else Status.BLURRED)
    assert done.with_pictures()[:4] == [1, 4, 7, 10]


@pytest.mark.parametrize("year", [1970, 2099])
def test_a_wrong_date_makes_nothing_old(season, clock, year):
    done = season(**SOON).measure(60)
    clock.step_to(datetime(year, 1, 1, tzinfo=timezone.utc))
    done.measure(60)
    assert done.with_pictures() == done.with_stomata() == list(range(1, 121))


def test_age_carries_over_a_restart(tmp_path, clock):
    for _ in range(2):
        with closing(History(tmp_path / "history.db", clock)) as history:
            kept = Season(tmp_path, clock, history, **SOON).measure(100).with_pictures()
    assert kept[:2] == [1, 7]


def test_the_oldest_stomata_give_way_to_the_cap(season, history, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 20)
    done = season(max_database_mb=3).measure(1000, stomata=80, picture=None)
    kept = done.with_stomata()
    assert kept[0] > 300 and kept == list(range(kept[0], 1001))
    assert done.column("SELECT count(*) FROM readings") == [1000]
    history.close()
    assert (tmp_path / "history.db").stat().st_size <= 3 * MB


def test_on_a_low_disk_the_database_stops_growing(season, monkeypatch):
    done = season(min_free_mb=10).measure(600, stomata=60, picture=None)
    pages = done.column("PRAGMA page_count")
    monkeypatch.setattr(Pictures, "free_bytes", lambda _: 5 * MB)
    done.measure(1, picture=None).measure(200, stomata=60, picture=None)
    assert done.column("PRAGMA page_count") == pages


def test_keeping_everything_deletes_nothing_even_when_the_disk_is_low(season, monkeypatch):
    done = season(keep_everything=True, min_free_mb=10).measure(40, picture=b"x" * 100_000)
    done.clock.advance(365 * 86_400)
    monkeypatch.setattr(Pictures, "free_bytes", lambda _: 10 * MB)
    done.measure(1)
    assert (done.with_pictures(), done.with_stomata()) == (list(range(1, 41)), list(range(1, 42)))
    assert done.pictures.disk_low


def test_the_daemon_thins_and_researchers_see_each_stoma(rig):
    rig.start(storage={"min_free_mb": 0, "thin_pictures_after": "1h"}).reading(1)
    for _ in range(retention.AT_LEAST - 1):
        rig.command("capture")
    last = rig.next_reading(7200)
    rig.settle()
    assert len(list(rig.data_dir.glob("pictures/*/*"))) == 2 * 2
    with closing(sqlite3.connect(rig.data_dir / "history.db")) as connection:
        query = "SELECT count(*), sum(state = 'closed'), camera FROM stomata WHERE reading_id = ?"
        assert connection.execute(query, [last["id"]]).fetchone() == (last["total"], last["closed"], "leaf-1")
