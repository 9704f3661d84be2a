import json
import shutil
from collections import defaultdict
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from agent.teaching.label_import import read_folder
from agent.teaching.lessons import Lessons
from agent.vision.lesson import Correction, Lesson
from tests.support import eventually
from tests.support.stored import store_reading


@pytest.fixture
def page(serve, rig):
    """With three frames in which about half of the pores are open."""
    rig.breaks("wide-field")
    page = serve()
    for _ in range(2):
        rig.next_reading()
    return page


def label_all(page, rig, verdict_for):
    for reading in rig.rows():
        read = [each for each in page.get(f"readings/{reading['id']}")["stomata"] if each["state"] != "unreadable"]
        marks = [{"box": stoma["box"], "verdict": verdict_for(stoma)} for stoma in read]
        page.act(f"readings/{reading['id']}/marks", marks=marks)


def teach(page):
    page.act("teach")
    eventually(lambda: not page.get("teaching")["running"], 120)
    assert page.get("teaching")["problem"] is None
    return page.get("teaching")["report"]


def test_labels_that_agree_earn_trust_and_contrary_ones_end_it(page, rig):
    def trusted():
        rig.settle()
        return page.get("now")["health"]["trust"]["leaf-1"]["trusted"]

    assert not trusted()
    label_all(page, rig, lambda stoma: stoma["state"])
    assert teach(page)["checks"] == {"leaf-1": True}
    assert trusted()

    turns = defaultdict(lambda: iter(["open", "closed", "stoma"]))  # no model can get more than half of these right
    label_all(page, rig, lambda stoma: next(turns[stoma["track"]]))
    assert teach(page)["checks"] == {"leaf-1": False}
    assert not trusted()

    rig.command("pause")
    label_all(page, rig, lambda stoma: stoma["state"])
    rig.clock.advance(15 * 86_400)
    assert teach(page)["checks"] == {}  # old frames cannot renew it


def test_a_pore_is_not_asked_about_twice_in_the_same_state(page):
    def sights(crops):
        return {(crop["track"], crop["state"]) for crop in crops}

    crops = page.get("cameras/leaf-1/to-label")["crops"]
    assert len(sights(crops)) == len(crops) > 5
    page.act(f"readings/{crops[0]['reading']}/marks", marks=[{"box": crops[0]["box"], "verdict": "rejected"}])
    assert sights(page.get("cameras/leaf-1/to-label")["crops"]) == sights(crops[1:])
    assert not teach(page)["kept"]


def test_labels_outlive_the_pictures(page, rig, tmp_path):
    first, second = (f"readings/{row['id']}" for row in rig.rows()[:2])
    mark = {"box": [10, 20, 70, 60], "verdict": "sopen"}
    page.act(f"{first}/marks", marks=[mark])
    assert page.get("teaching")["labels"] == {"frames": 1, "complete_frames": 0, "open": 1, "closed": 0, "widths": 0}
    shutil.rmtree(rig.data_dir / "pictures")
    assert page.ask(f"/api/{first}/picture.jpg").status == 200
    assert "no longer stored" in page.ask(f"/actions/{second}/marks", {"marks": [mark]}).json["error"]
    page.act(f"{first}/marks", exhaustive=True)
    for layout in "coco", "yolo":
        ZipFile(BytesIO(page.ask(f"/api/labels.zip?format={layout}").body)).extractall(tmp_path / layout)
        [frame] = read_folder(tmp_path / layout)
        assert (frame.labels[0].box, frame.labels[0].name) == (pytest.approx(mark["box"], abs=0.01), "sopen")

    page.act(f"{first}/marks", marks=[mark | {"verdict": None}], exhaustive=False)
    assert page.get("teaching")["labels"]["frames"] == 0


def test_a_tick_adds_only_what_unticking_takes_back(serve, rig):
    page = serve()
    path = f"readings/{store_reading(rig)}"
    boxes = [stoma["box"] for stoma in page.get(path)["stomata"]]

    def ungraded():
        return page.get("cameras/leaf-1/to-label")["ungraded"]

    def stored():
        [frame] = rig.rows("SELECT marks FROM labelled_frame")
        return sorted(mark["verdict"] for mark in json.loads(frame["marks"]))

    before = ungraded()
    page.act(f"{path}/marks", marks=[{"box": boxes[0], "verdict": "closed"}], exhaustive=True)
    assert (stored(), ungraded()) == (["closed"] + ["stoma"] * 7, before - 1)
    page.act(f"{path}/marks", marks=[{"box": boxes[1], "verdict": "stoma"}, {"box": boxes[0], "verdict": None}])
    assert (stored(), ungraded()) == (["stoma"] * 8, before - 1)
    assert [stoma["verdict"] for stoma in page.get(path)["stomata"][:3]] == [None, "stoma", None]
    page.act(f"{path}/marks", exhaustive=False)
    assert (stored(), ungraded()) == (["stoma"], before - 1)


def test_a_stored_lesson_that_does_not_run_is_not_called_taught(serve, rig):
    serve()
    lesson = Lesson("another base", reader=Correction(np.ones(3), 0.0)).to_bytes()
    Lessons(rig.daemon.history, rig.data_dir).add(lesson, {"at": "", "model_hash": "other"})
    rig.stop()
    teaching = serve().get("teaching")
    assert (teaching["taught"], teaching["report"], teaching["undoable"]) == (False, None, True)
