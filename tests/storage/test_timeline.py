from collections import defaultdict
from datetime import date, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from agent.core.analysis import Status
from agent.core.clock import parse_timestamp, timestamp
from agent.storage import queries
from agent.storage.readonly import open_read_only, records
from agent.storage.timeline import MAX_EVENTS, Period, advice_after, timeline
from tests.support.readings import make_reading
from tests.support.rig import NOON
from tests.support.season import fill_season
from tests.support.stored import store_advice


@pytest.fixture
def connection(history, tmp_path):
    with open_read_only(tmp_path / "history.db") as connection:
        yield connection


def shown(connection, name, day=None):
    period = Period("leaf-1", name, day or NOON.date(), timezone.utc)
    return timeline(connection, period, NOON + timedelta(hours=10), interval_s=600)


@pytest.mark.parametrize(("readings", "ends"), [(3, "12:23"), (36, "18:00")])
def test_advice_ends_when_the_daemon_fell_silent(history, connection, readings, ends):
    store_advice(history, NOON + timedelta(seconds=1), humidity=16)
    for n in range(readings):
        history.add_reading(make_reading(taken_at=NOON + timedelta(minutes=10 * n)), [], 0)
    store_advice(history, NOON + timedelta(hours=6))
    drawn = [(row["at"][11:16], row["humidity_offset_pct"]) for row in shown(connection, "day")["advice"]]
    assert drawn == [("12:00", 16), (ends, 0)]


def test_a_frame_shows_the_advice_that_it_set_off(history, connection):
    for seconds, humidity, cause in [(-300, 0, "comfortable"), (2, 4, "dry_air"), (30, 0, "shutdown"), (400, 8, "hot")]:
        store_advice(history, NOON + timedelta(seconds=seconds), humidity, cause)
    assert advice_after(connection, timestamp(NOON), None)["cause"] == "dry_air"


def test_events_that_are_left_out_are_counted(history, connection):
    with history.transaction():
        for kind in ["note"] + ["preview"] * (MAX_EVENTS + 4):
            history.add_event(kind, camera="leaf-1")
    season = shown(connection, "season")
    assert (season["events_left_out"], season["events"][-1]["kind"]) == (5, "note")


def test_a_point_pools_good_frames_of_one_series(history, connection):
    for minute, reading in enumerate([(9, 1), (10, 20), (0, 50, Status.BLURRED), (5, 5)]):
        at, series = NOON + timedelta(minutes=minute), "b" if minute == 3 else "a"
        history.add_reading(make_reading(*reading, taken_at=at, series_id=series), [], 0)
    points = shown(connection, "season")["points"]
    pooled = [[point[key] for key in ("series_id", "readings", "open_ratio", "low", "high")] for point in points]
    assert pooled == [["a", 3, 0.475, 0.333, 0.9], ["b", 1, 0.5, 0.237, 0.763]]


def test_a_season_keeps_day_and_night_apart(history, connection):
    for hour, opened in [(2, 1), (7, 5), (12, 9)]:
        history.add_reading(make_reading(opened, 10 - opened, taken_at=NOON.replace(hour=hour)), [], 0)
    [point] = shown(connection, "season")["points"]
    assert (point["open_ratio"], point["night_ratio"]) == (0.9, 0.1)


def test_a_range_holds_its_own_events_and_the_advice_in_force(history, connection):
    fill_season(history, NOON, 30, ["leaf-1", "leaf-2"], every_min=60)
    day = shown(connection, "day", date(2027, 5, 8))
    assert len(day["points"]) == 24
    assert [(event["kind"], event["camera"]) for event in day["events"]] == [("leaf_changed", "leaf-1")]
    assert day["advice"][0]["at"] <= day["since"]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Amsterdam", "Asia/Kolkata"])
@pytest.mark.parametrize("period", ["hour", "day"])
@pytest.mark.parametrize("off_the_hour", [timedelta(0), timedelta(minutes=25)])
def test_summaries_agree_with_the_readings(history, connection, zone, period, off_the_hour):
    fill_season(history, NOON, 3, ["leaf-1", "leaf-2"], every_min=20)
    selection = queries.Selection("leaf-2", *(NOON - timedelta(hours=hours) - off_the_hour for hours in (50, 1)))
    groups = defaultdict(list)
    for row in records(queries.readings(connection, selection).select()):
        local = parse_timestamp(row["taken_at"]).astimezone(ZoneInfo(zone))
        groups[local.replace(minute=0, hour=local.hour if period == "hour" else 0).isoformat()].append(row)
    expected = [
        (start, len(rows), sum(row["open"] for row in rows), max(row["open_ratio"] for row in rows))
        for start, rows in groups.items()
    ]
    summaries = records(queries.summaries(connection, selection, period, ZoneInfo(zone)).select())
    assert [(row["start"], row["readings"], row["open"], row["open_ratio_max"]) for row in summaries] == expected


@pytest.mark.parametrize("zone", ["Europe/Amsterdam", "Asia/Kolkata"])
@pytest.mark.parametrize("period", ["hour", "day"])
def test_the_last_summaries_are_the_end_of_them_all(history, connection, zone, period):
    fill_season(history, NOON, 8, ["leaf-1", "leaf-2"], every_min=30)
    for selection in queries.Selection(), queries.Selection("leaf-2", until=NOON - timedelta(hours=30, minutes=20)):
        every = list(queries.summaries(connection, selection, period, ZoneInfo(zone)))
        for last in 1, 3, 1000:
            assert list(queries.summaries(connection, selection, period, ZoneInfo(zone), last)) == every[-last:]
