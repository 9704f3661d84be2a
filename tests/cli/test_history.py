import csv
import json
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest
from typer.testing import CliRunner

from agent.cli import app
from agent.core.analysis import Status
from agent.core.reading import FIELDS
from agent.storage.store import History
from tests.support.commands import stomata
from tests.support.readings import make_reading

AUTUMN = datetime(2026, 10, 24, 22, tzinfo=timezone.utc)  # midnight before Amsterdam's 25-hour day


@pytest.fixture
def show(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(
        'device_id = "a"\ndata_dir = "."\ntimezone = "Europe/Amsterdam"\n[[cameras]]\nid = "leaf-1"\nsource = "x"'
    )
    return lambda *options: CliRunner().invoke(app, ["history", "--config", str(config), *options])


@pytest.fixture
def rows(show):
    return lambda *options: [json.loads(line) for line in show("--json", *options).stdout.splitlines()]


@pytest.fixture
def hourly(history):
    with history.transaction():
        for hour in range(-1, 60):
            history.add_reading(make_reading(taken_at=AUTUMN + timedelta(hours=hour)), [], 0)


def test_dates_are_local_and_include_their_whole_day(hourly, rows):
    day = rows("--since", "2026-10-25", "--until", "2026-10-25")
    assert (len(day), day[0]["taken_at"], tuple(day[0])) == (25, "2026-10-24T22:00:00.000Z", FIELDS)


def test_summaries_follow_the_local_clock(hourly, rows):
    days = rows("--by", "day")
    assert [day["readings"] for day in days] == [1, 25, 24, 11]
    assert days[1]["start"] == "2026-10-25T00:00:00+02:00"
    assert [hour["readings"] for hour in rows("--by", "hour")] == [1] * 61
    assert [day["readings"] for day in rows("--by", "day", "--since", "2026-10-26T20:00")] == [4, 11]


def test_summaries_leave_out_bad_frames_and_never_mix_series(history, rows):
    for reading in [
        make_reading(9, 1),
        make_reading(10, 20),
        make_reading(0, 50, Status.BLURRED),
        make_reading(0, 0, Status.DARK, series_id="series-b"),
    ]:
        history.add_reading(reading, [], 0)
    summary = [(row["series_id"], row["readings"], row["ok"], row["open_ratio"]) for row in rows("--by", "day")]
    assert summary == [("series-a", 3, 2, 0.475), ("series-b", 1, 0, None)]


def test_filters_by_camera_and_age(history, rows):
    for camera, hours in [("leaf-1", 30), ("leaf-1", 2), ("retired", 1)]:
        history.add_reading(
            make_reading(camera=camera, taken_at=datetime.now(timezone.utc) - timedelta(hours=hours)), [], 0
        )
    assert [row["camera"] for row in rows("--since", "24h")] == ["leaf-1", "retired"]
    assert len(rows("--camera", "retired")) == len(rows("--camera", "retired", "--by", "hour")) == 1


def test_the_table_shows_the_newest(hourly, show):
    lines = show().stdout.splitlines()
    assert len(lines) == 51
    assert lines[-1].split() == ["2026-10-27", "10:00:00", "CET", "leaf-1", "ok", "6", "4", "0", "0.600", "0.200"]
    assert len(show("--by", "day", "--last", "2").stdout.splitlines()) == 3


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('=1+1, "quoted"', '\'=1+1, "quoted"'),
        ("-1", "'-1"),
        ("two\nlines", "two\nlines"),
        ("5 µm, 100%s", "5 µm, 100%s"),
    ],
)
def test_exports_keep_text_as_text_and_numbers_as_they_are(history, show, rows, text, cell):
    reading = make_reading(0, 0, Status.CAMERA_FAULT, fault=text, temperature_c=-1.25, drift_px=3e-05)
    history.add_reading(reading, [], 0)
    assert rows() == [reading.to_dict()]
    [row] = csv.DictReader(show("--csv").stdout.splitlines(keepends=True))
    assert (tuple(row), row["fault"], row["open_ratio"], row["temperature_c"]) == (FIELDS, cell, "", "-1.25")


def test_another_database_is_read_with_or_without_a_config(tmp_path, clock, history, rows):
    with closing(History(tmp_path / "june.db", clock)) as june:
        june.add_reading(reading := make_reading(), [], None)
    assert (rows(), rows("--database", str(tmp_path / "june.db"))) == ([], [reading.to_dict()])
    assert reading.id in stomata("history", "--database", tmp_path / "june.db", "--csv").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", "01/02/2027"], "is not a time"),
        (["--since", "1h", "--until", "2h"], "must be earlier"),
        (["--camera", "leaf1"], "no camera 'leaf1', only leaf-1"),
    ],
)
def test_mistakes_are_named(history, show, options, cause):
    result = show(*options)
    assert result.exit_code != 0
    assert cause in result.stderr


def test_asking_creates_no_database(show, tmp_path):
    assert "no history yet" in show().stderr
    assert not (tmp_path / "history.db").exists()
