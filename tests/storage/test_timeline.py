from collections import defaultdict
from datetime import date, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from agent.core.analysis import Status
from agent.core.clock import parse_timestamp
from agent.storage import queries
from agent.storage.readonly import open_read_only, records
from agent.storage.timeline import timeline
from tests.support.readings import make_reading
from tests.support.rig import NOON
from tests.support.season import fill_season


@pytest.fixture
def connection(history, tmp_path):
    with open_read_only(tmp_path / "history.db") as connection:
        yield connection


def test_a_point_pools_good_frames_of_one_series(history, connection):
    for minute, reading in enumerate([(9, 1), (10, 20), (0, 50, Status.BLURRED), (5, 5)]):
        at, series = NOON + timedelta(minutes=minute), "b" if minute == 3 else "a"
        history.add_reading(make_reading(*reading, taken_at=at, series_id=series), [], 0)
    points = timeline(connection, "leaf-1", "season", NOON.date(), timezone.utc)["points"]
    shown = [[point[key] for key in ("series_id", "readings", "open_ratio", "low", "high")] for point in points]
    assert shown == [["a", 3, 0.475, 0.333, 0.9], ["b", 1, 0.5, 0.237, 0.763]]


def test_a_season_keeps_day_and_night_apart(history, connection):
    for hour, opened in [(2, 1), (7, 5), (12, 9)]:
        history.add_reading(make_reading(opened, 10 - opened, taken_at=NOON.replace(hour=hour)), [], 0)
    [point] = timeline(connection, "leaf-1", "season", NOON.date(), timezone.utc)["points"]
    assert (point["open_ratio"], point["night_ratio"]) == (0.9, 0.1)


def test_a_range_holds_its_own_events_and_the_advice_in_force(history, connection):
    fill_season(history, NOON, 30, ["leaf-1", "leaf-2"], every_min=60)
    day = timeline(connection, "leaf-1", "day", date(2027, 5, 8), timezone.utc)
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
