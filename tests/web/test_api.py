import csv
from datetime import timedelta
from io import BytesIO

from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from agent.core.reading import FIELDS
from tests.support.rig import NOON
from tests.support.stored import store_reading


def test_the_api_and_metrics_show_what_is_stored(serve, rig):
    page = serve()
    row = rig.rows("SELECT * FROM readings")[0]
    assert page.get("now")["cameras"][0]["reading"] == row
    frame = page.get(f"readings/{row['id']}")
    assert (frame["size"], len(frame["stomata"])) == ([640, 480], row["total"])
    box = ",".join(map(str, frame["stomata"][0]["box"]))
    assert Image.open(BytesIO(page.ask(f"/api/readings/{row['id']}/picture.jpg?box={box}").body)).size == (256, 256)

    def metrics():
        return {
            family.name: family.samples for family in text_string_to_metric_families(page.ask("/metrics").body.decode())
        }

    assert metrics()["stomata_open_ratio"][0][1:3] == ({"camera": "leaf-1"}, row["open_ratio"])
    store_reading(rig)
    measured = [metrics()[f"stomata_{name}"][0].value for name in ("relative_opening", "mean_pore_width_meters")]
    assert measured == [0.62, 3e-6]
    rig.breaks("camera-dead")
    rig.next_reading()
    rig.settle()
    assert metrics()["stomata_open_ratio"] == []
    assert "camera_fault" in [sample.labels["code"] for sample in metrics()["stomata_alert"]]


def test_the_newest_reading_is_the_last_taken_whatever_the_clock_did(serve, rig):
    page = serve()
    rig.clock.step_to(rig.clock.now().replace(year=2001))
    assert rig.next_reading()["id"] == page.get("now")["cameras"][0]["reading"]["id"]


def test_csv_keeps_a_note_as_text(serve):
    page = serve()
    page.act("cameras/leaf-1/note", text='=SUM(A1), "20 °C"')

    def rows(path):
        return list(csv.DictReader(page.ask(path).body.decode("utf-8-sig").splitlines()))

    assert [row["text"] for row in rows("/api/events.csv") if row["kind"] == "note"] == ['\'=SUM(A1), "20 °C"']
    assert [tuple(row) for row in rows("/api/readings.csv?camera=leaf-1&since=1h")] == [(*FIELDS, "local_time")]
    assert rows("/api/readings.csv?until=2027-05-31") == []


def test_csv_has_local_time_and_is_named_for_its_camera_and_period(serve):
    answer = serve(timezone="Asia/Kolkata").ask("/api/readings.csv?camera=leaf-1&since=2027-05-26&until=2027-06-01")
    [row] = csv.DictReader(answer.body.decode("utf-8-sig").splitlines())
    assert (row["taken_at"][:15], row["local_time"][:15]) == ("2027-06-01T12:0", "2027-06-01 17:3")
    assert answer.headers["Content-Disposition"].endswith("=bay-1_leaf-1_readings_2027-05-26_to_2027-06-01.csv")


def test_a_pruned_frame_gives_way_to_a_picture_nearby(serve, rig):
    page, then = serve(), NOON - timedelta(days=40)
    pruned = store_reading(rig, taken_at=then, picture="pictures/gone.jpg")
    kept = store_reading(rig, taken_at=then + timedelta(minutes=15))
    path = f"cameras/leaf-1/nearest?at={then:%Y-%m-%dT%H:%M}Z"
    assert [page.get(each)["reading"]["id"] for each in (path, f"{path}&pictured=1")] == [pruned, kept]


def test_mistakes_are_named(serve, rig):
    page, reading = serve(), rig.reading(1)["id"]
    for path, body, status, cause in [
        ("/api/cameras/leaf-9/history", None, 404, "no camera"),
        ("/api/cameras/leaf-1/history?range=decade", None, 400, "range"),
        ("/api/cameras/leaf-1/history?day=0001-01-01", None, 400, "day"),
        ("/api/cameras/leaf-1/nearest?at=noon", None, 400, "at"),
        ("/api/readings/none", None, 404, "no such reading"),
        (f"/api/readings/{reading}/picture.jpg?box=1,2,nan,4", None, 400, "box"),
        ("/api/readings.csv?since=yesterday", None, 400, "is not a time"),
        ("/api/labels.zip", None, 409, "no labels"),
        ("/api/now", {}, 405, "not allowed"),
        ("/actions/cameras/leaf-1/note", {"text": "x" * 501}, 400, "500 characters"),
        ("/actions/cameras/leaf-1/scale", {"um_per_px": 0.004}, 400, "Check the length and its unit"),
        ("/actions/cameras/leaf-1/note", {"text": "x", "at": "2030-01-01T12:00"}, 400, "in the future"),
        ("/actions/notes/999", {"text": "x"}, 409, "has been deleted"),
        (f"/actions/readings/{reading}/marks", {"marks": [{"box": [5, 5, 5, 9], "verdict": "open"}]}, 400, "no area"),
        ("/actions/undo-teaching", {}, 409, "nothing to undo"),
    ]:
        answer = page.ask(path, body)
        assert answer.status == status and cause in answer.json["error"], (path, answer.body)
