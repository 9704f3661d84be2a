from datetime import datetime, timezone

from agent.core.part import Part
from agent.daemon.health import temperatures
from agent.daemon.recorder import Recorder
from agent.storage.pictures import Pictures, annotated
from agent.storage.readonly import HistoryError
from agent.storage.store import History
from agent.vision.images import read_image
from tests.support.rig import NOON


def test_a_clock_that_falls_back_is_flagged_and_nothing_is_lost(rig):
    rig.start().reading(1)
    for moment in (datetime(1970, 1, 1, tzinfo=timezone.utc), NOON.replace(year=2026)):
        rig.clock.step_to(moment)
        rig.next_reading()
        assert rig.alerts() == {"clock_untrusted"}
    rig.clock.step_to(NOON.replace(hour=13))
    rig.next_reading()
    assert [row["clock_trusted"] for row in rig.rows()] == [1, 0, 0, 1]
    assert rig.alerts() == set()
    pictures = {rig.data_dir / row["picture"] for row in rig.rows()}
    assert [read_image(annotated(path)).shape == read_image(path).shape for path in pictures] == [True] * 4


def test_on_a_full_disk_an_alert_gets_out_and_readings_wait(rig, listener, monkeypatch):
    def limit(pages):
        with rig.daemon.history.transaction() as connection:
            connection.exec_driver_sql(f"PRAGMA max_page_count = {pages}")

    rig.start(storage={"min_free_mb": 1})
    listener.awaits("leaf-1/reading")
    monkeypatch.setattr(Pictures, "free_bytes", lambda _: 0)
    limit(1)
    captures = 1
    while "storage_fault" not in rig.alerts():  # until the pages that it has are full
        rig.command("capture")
        captures += 1
        assert captures < 50
    assert "full" in listener.awaits("alert", code="storage_fault", state="raised")["message"]
    listener.awaits("alert", code="disk_low")
    assert list(rig.data_dir.glob("pictures/**/*.*")) == []

    limit(100_000)
    rig.clock.advance(10)
    listener.awaits("alert", code="storage_fault", state="cleared")
    assert len(rig.rows()) == captures


def test_a_damaged_database_raises_an_alert_and_measuring_goes_on(rig, listener):
    rig.data_dir.mkdir()
    (rig.data_dir / "history.db").write_bytes(b"not a database" * 1000)
    assert rig.start().reading(1)["status"] == "ok"
    assert "damaged-" in listener.awaits("alert", code="history_damaged")["message"]


def test_a_failing_part_stops_no_other(rig, listener):
    class Broken(Part):
        def tick(self, *_):
            raise RuntimeError("a bug")

        on_reading = health = tick

    loop = rig.start().daemon.loop
    loop.submit(lambda: loop.parts.insert(0, Broken())).result(30)
    listener.awaits("leaf-1/reading", status="ok")
    listener.awaits("health", model="ready")
    assert "RuntimeError: a bug" in listener.awaits("alert", code="internal_fault")["message"]


def test_captures_that_give_no_reading_raise_an_alert_and_fail_healthz(rig, listener, monkeypatch):
    page = rig.start().page()
    rig.reading(1)
    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "_reading", lambda *_: 1 / 0)
        rig.command("capture")
        assert "ZeroDivisionError" in listener.awaits("alert", code="pipeline_fault", state="raised")["message"]
        assert page.ask("/healthz").status == 503
    rig.command("capture")
    listener.awaits("alert", code="pipeline_fault", state="cleared")
    assert page.ask("/healthz").status == 200


def test_a_dead_camera_raises_its_alert_although_the_disk_is_full(rig, listener, monkeypatch):
    def refuse(*_):
        raise HistoryError("database or disk is full")

    rig.start().reading(1)
    monkeypatch.setattr(History, "add_reading", refuse)
    rig.breaks("camera-dead")
    rig.command("capture")
    listener.awaits("alert", code="camera_fault", state="raised")
    assert len(rig.rows()) == 1


def test_dead_thermal_zones_do_not_hide_the_others(tmp_path):
    for number, (name, text) in enumerate([("cv0", None), ("cv1", "-256000"), ("cv2", ""), ("cpu", "48312\n")]):
        (zone := tmp_path / f"thermal_zone{number}").mkdir()
        (zone / "type").write_text(f"{name}\n")
        if text is not None:
            (zone / "temp").write_text(text)
    assert temperatures(tmp_path) == {"cpu": 48.3}
