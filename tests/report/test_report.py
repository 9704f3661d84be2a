import json
import random
import re
from dataclasses import asdict, fields
from datetime import date, datetime, timedelta, timezone
from math import pi, sin

import pytest
from sqlalchemy import insert

from agent.config import Config
from agent.core.analysis import Status
from agent.core.clock import timestamp
from agent.core.report import Report
from agent.storage import reports, schema
from agent.storage.queries import midnight
from agent.storage.readonly import open_read_only
from tests.manual.test_interfaces import first_column, section, table
from tests.support import eventually
from tests.support.commands import stomata, write_config
from tests.support.readings import make_reading
from tests.support.rig import NOON
from tests.support.season import fill_season
from tests.support.stored import store_advice

DAY = date(2027, 6, 1)
TEMPLATE = make_reading().to_dict()


def sun(hour):
    return 1000 * max(0, sin(pi * (hour - 6) / 12))


def healthy(hour):
    return 0.9 if 7 <= hour < 17.5 else 0.1


def thirsty(hour):
    return 0.27 if 12 <= hour < 14 else healthy(hour)


class Diary:
    """Writes made-up days of known shape, and reports on them."""

    def __init__(self, history, folder):
        self.history, self.folder = history, folder
        self.configure()

    def configure(self, **settings):
        cameras = [{"id": "leaf-1", "source": "simulated"}]
        base = {"device_id": "bay-1", "data_dir": self.folder, "timezone": "Europe/Amsterdam", "cameras": cameras}
        self.config = Config.model_validate(base | settings)

    def report(self, opening, day=DAY, every_min=10, change=lambda hour: {}):
        start, end = (midnight(each, self.config.zone) for each in (day, day + timedelta(1)))
        rows = []
        for step in range((end - start) // timedelta(minutes=every_min)):
            local = (start + timedelta(minutes=step * every_min)).astimezone(self.config.zone)
            hour = local.hour + local.minute / 60
            row = TEMPLATE | {"id": f"{day}{step}", "taken_at": timestamp(local), "relative_opening": opening(hour)}
            if (changed := change(hour)) is not None:
                rows.append(row | {"light_umol": sun(hour), "vpd_kpa": round(hour / 10, 2)} | changed)
        with self.history.transaction() as connection:
            connection.execute(insert(schema.reading), rows)
        with open_read_only(self.config.database) as connection:
            made = reports.make_report(connection, self.config, "leaf-1", day, 60 * every_min)
        reports.add_report(self.history, made, announce=False)
        return made


@pytest.fixture
def diary(history, tmp_path):
    return Diary(history, tmp_path)


def test_a_day_with_a_midday_closure(diary):
    for hour, humidity in (10, 8.0), (11, 4.0), (12, 0.0):
        store_advice(diary.history, datetime(2027, 6, 1, hour, tzinfo=timezone.utc), humidity)
    report = diary.report(thirsty)
    assert (report.opened_at, report.closed_at) == ("2027-06-01T05:00:00.000Z", "2027-06-01T15:30:00.000Z")
    assert (report.midday_closure, report.closure_vpd_kpa, report.advice_h) == (0.7, 1.18, 2.0)
    assert report.closed_in_daylight_h == 2.7  # the closure, half an hour at dawn, and ten minutes at dusk
    assert report.light_sum_mol == pytest.approx(1000 * 12 * 3600 * 2 / pi / 1e6, abs=0.1)
    assert report.text.startswith("The leaf opened at 07:00 and closed at 17:30.")
    assert "began at 11:50, at a VPD of 1.2 kPa, and its depth was 70%" in report.text


@pytest.mark.parametrize("every_min", [2, 10, 60])
def test_neither_dusk_nor_noise_nor_a_stray_frame_is_a_midday_closure(diary, every_min):
    luck = random.Random(0)

    def follows_the_light(hour):
        return 0.0 if hour == 12.5 else sun(hour) / (sun(hour) + 150) + luck.gauss(0.05, 0.03)

    report = diary.report(follows_the_light, every_min=every_min)
    assert (report.enough_data, report.midday_closure, report.closure_began_at) == (1, 0, None)


def test_the_open_ratio_stands_in_for_a_missing_relative_opening(diary):
    report = diary.report(lambda _: None, change=lambda hour: {"open_ratio": thirsty(hour)})
    assert (report.measure, report.midday_closure) == ("open_ratio", 0.7)


@pytest.mark.parametrize(
    "afternoon",
    [
        None,
        {"status": Status.BLURRED.value, "open_ratio": None, "relative_opening": None},
        {"series_id": "another leaf"},
        {"clock_trusted": 0},
    ],
)
def test_half_a_day_says_so_and_nothing_of_the_leaf(diary, afternoon):
    report = diary.report(thirsty, change=lambda hour: afternoon if hour > 12 else {})
    assert (report.enough_data, report.opened_at, report.closed_in_daylight_h) == (0, None, None)
    assert report.text.startswith("There is too little data")


def test_without_a_light_sensor_daylight_comes_from_the_place_or_is_unknown(diary):
    unknown = diary.report(thirsty, change=lambda _: {"light_umol": None})
    assert unknown.opened_at and unknown.daylight_h is None and "Daylight is not known" in unknown.text
    diary.configure(house={"latitude": 52.0, "longitude": 4.5})
    placed = diary.report(thirsty, DAY + timedelta(1), change=lambda _: {"light_umol": None})
    assert 14 < placed.daylight_h < 16.5 and placed.light_sum_mol is None


def test_a_leaf_that_is_open_at_midnight(diary):
    assert diary.report(lambda hour: 1 - healthy(hour)).text.startswith("The leaf closed at 07:00 and opened at 17:30")


@pytest.mark.parametrize(("day", "hours"), [(date(2027, 3, 28), 23), (date(2027, 10, 31), 25)])
def test_a_day_is_the_local_one_when_the_clocks_change(diary, day, hours):
    report = diary.report(healthy, day)
    assert report.readings == 6 * hours and "opened at 07:00" in report.text


def test_the_week_before_needs_three_days_and_compares_openings_within_a_leaf(diary):
    made = [diary.report(healthy, DAY + timedelta(n)) for n in range(3)]
    assert made[-1].week_closed_in_daylight_h is None
    dry = diary.report(thirsty, DAY + timedelta(3))
    assert "closed in daylight for 2.7 h (the week before: 0.7 h)" in dry.text
    assert dry.week_daylight_opening == made[0].daylight_opening
    new_leaf = diary.report(healthy, DAY + timedelta(4), change=lambda _: {"series_id": "another leaf"})
    assert (new_leaf.week_daylight_opening, new_leaf.week_midday_closure) == (None, 0.175)


def test_the_manual_lists_every_field():
    assert first_column(table(section("report.md", "Fields"))) == {field.name for field in fields(Report)}


def test_the_daemon_reports_each_day_once_and_the_same_everywhere(rig, listener, mosquitto, webhook, tmp_path):
    (urls := tmp_path / "urls").write_text(webhook.url)
    notify = {"urls_file": urls, "daily_report": "13:00"}
    rig.start().command("pause")
    fill_season(rig.daemon.history, NOON, 5)
    rig.stop()
    rig.start(notify=notify)
    summary = listener.awaits("summary")
    assert (summary["day"], summary["enough_data"]) == ("2027-05-31", 1) and summary["week_light_sum_mol"]
    eventually(lambda: len(rig.rows("SELECT day FROM reports")) == 5)
    assert summary == asdict(Report(**rig.rows("SELECT * FROM reports ORDER BY day")[-1]))
    assert summary == rig.page().get("cameras/leaf-1/report")["report"]
    assert rig.page().get("cameras/leaf-1/report?day=2027-05-27")["report"]["enough_data"] == 0
    command = "history", "--report", "--config", write_config(tmp_path, mosquitto.port)
    assert summary == json.loads(stomata(*command, "--json", "--last", 1).stdout)
    lines = stomata(*command, "--until", "2027-05-28").stdout.splitlines()
    assert len(lines) == 3 and "too little" in lines[1] and re.search(r" 0[67]:\d0 +1[789]:\d0 ", lines[2])

    assert not webhook.attempts
    rig.clock.advance(3600)
    assert webhook.message(1)["message"] == summary["text"]
    eventually(lambda: not rig.daemon.history.outbox.depth())
    rig.stop()
    rig.start(notify=notify).settle()
    rig.clock.advance(2 * 86_400)
    assert listener.awaits("summary", day="2027-06-02")["text"].endswith("No frames were taken.")
    assert [each["day"] for each in listener.heard("summary")] == ["2027-05-31", "2027-06-02"]
    assert webhook.message(2)["title"] == "bay-1: Wednesday 2 June (leaf-1)"


def test_yesterday_and_the_page_wait_for_no_older_day(rig, listener, webhook, tmp_path, monkeypatch):
    (urls := tmp_path / "urls").write_text(webhook.url)
    rig.start().command("pause")
    fill_season(rig.daemon.history, NOON.replace(hour=0), 10, every_min=60)
    rig.stop()
    monkeypatch.setattr("agent.daemon.reporting.WORK_S", 0)  # which allows one report
    monkeypatch.setattr("agent.daemon.reporting.REST_S", 3600)
    rig.start(notify={"urls_file": urls, "daily_report": "07:00"})
    summary = listener.awaits("summary")
    assert webhook.message(1)["message"] == summary["text"]
    rig.page().get("now")
    assert rig.rows("SELECT day FROM reports") == [{"day": "2027-05-31"}]

    rig.stop()
    monkeypatch.setattr("agent.daemon.reporting.REST_S", 0)
    monkeypatch.setattr("agent.daemon.reporting.WORK_S", 10)
    rig.start()
    eventually(lambda: len(rig.rows("SELECT day FROM reports")) == 10)
    with open_read_only(rig.config().database) as connection:
        assert asdict(reports.make_report(connection, rig.config(), "leaf-1", DAY - timedelta(1), 600)) == summary
    assert summary["week_light_sum_mol"]
