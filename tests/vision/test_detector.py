import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from agent.cli import app
from agent.core.analysis import State, Status
from agent.core.errors import StomataError
from agent.teaching.fitting import teach
from agent.teaching.labels import LabelledFrame
from agent.vision.analyser import Analyser
from agent.vision.detector import Detector
from tests.support.exports import LAYOUTS, write_export
from tests.support.leaves import drawn

FRAME, LABELS = drawn()
WHOLE = [label for label in LABELS if min(label.box) > 8 and label.box[2] < 792 and label.box[3] < 600]
# It calls all but three open, which the shipped reader would not.
FINDS = [(label.box, int(n >= 3), 0.95 - n / 200) for n, label in enumerate(WHOLE)]


@pytest.fixture
def export(tmp_path):
    def write(layout="v8", finds=FINDS, frame=FRAME, **settings):
        return write_export(tmp_path / "best.onnx", layout, frame, finds, **settings)

    return write


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_trainers_export_is_fed_and_read_its_own_way(export, layout):
    analysis = Analyser(export(layout), classes=["close", "Open_Stomata"]).analyse(FRAME)
    assert (analysis.status, analysis.closed, analysis.open) == (Status.OK, 3, len(WHOLE) - 3)
    assert np.array([s.box for s in analysis.stomata]) == pytest.approx(np.array([f[0] for f in FINDS]), abs=0.1)
    assert [stoma.score for stoma in analysis.stomata] == pytest.approx([score for *_, score in FINDS], abs=0.001)
    assert analysis.mean_openness is None


def test_no_stoma_is_both_open_and_closed(export):
    twin = (np.add(WHOLE[5].box, 2), 0, 0.5)
    detector = Detector(export(finds=[*FINDS, twin], names=["closed", "open"]), None, "cpu", None)
    assert len(detector.detect(FRAME, 0.25, across_classes=False).scores) == len(FINDS) + 1
    assert detector.detect(FRAME, 0.25).states == (State.CLOSED,) * 3 + (State.OPEN,) * (len(FINDS) - 3)


def test_a_model_that_only_finds_has_its_stomata_graded(export):
    model = export(finds=[(box, 0, score) for box, _, score in FINDS], names=["Stomata"], classes=1)
    analysis = Analyser(model).analyse(FRAME)
    assert analysis.open_ratio == pytest.approx(np.mean([label.is_open for label in WHOLE]), abs=0.1)
    assert analysis.mean_openness > 0


def test_a_sure_detector_gets_no_ratio_from_a_fogged_frame(export):
    analysis = Analyser(export(names=["closed", "open"])).analyse(cv2.GaussianBlur(FRAME, (0, 0), 3))
    assert (analysis.status, len(analysis.stomata)) == (Status.UNRESOLVED, len(FINDS))


def test_unknown_classes_are_explained_and_can_be_mapped(export, tmp_path):
    hair = ((300, 200, 500, 400), 2, 0.99)
    model = export(finds=[*FINDS, hair], names=["zu", "Opened", "haar"], classes=3)
    cv2.imwrite(str(tmp_path / "leaf.png"), FRAME)
    command = ["analyze", "--json", "--model", str(model), str(tmp_path / "leaf.png")]
    refused = CliRunner().invoke(app, command)
    assert refused.exit_code == 1
    assert all(part in refused.stderr for part in ("'zu'", "(zu, Opened, haar)", "--classes ?,open,?", "[model]"))
    result = json.loads(CliRunner().invoke(app, [*command, "--classes", "closed, open, ignore"]).stdout)
    assert (result["total"], result["closed"]) == (len(FINDS), 3)


def test_another_mapping_is_another_model(export):
    hashes = {Analyser(export(), classes=names).model_hash for names in (["closed", "open"], ["open", "closed"])}
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("settings", "classes", "cause"),
    [
        ({}, None, "does not name its classes"),
        ({}, ["closed", "open", "ignore"], "has 2 classes, not 3"),
        ({}, ["?", "?"], "is unknown"),
        ({}, ["open", "ignore"], "both an open and a closed class"),
        ({}, ["ignore", "ignore"], "both an open and a closed class"),
        ({"layout": "v7 without grid"}, ["closed", "open"], "--grid"),
        ({"layout": "rt-detr"}, ["closed", "open"], "is RT-DETR"),
        ({"layout": "rt-detr", "classes": 4}, ["closed", "sopen", "mopen", "lopen"], "is RT-DETR"),
        ({"layout": "rt-detr", "end2end": "True"}, ["closed", "open"], "is RT-DETR"),
        ({"task": "obb"}, ["closed", "open"], "upright boxes"),
        ({"layout": "v7 end2end"}, ["stoma"], "more than the 1 classes"),
    ],
)
def test_a_model_that_could_mislead_is_refused(export, settings, classes, cause):
    with pytest.raises(StomataError, match=cause):
        Analyser(export(**settings), classes=classes).analyse(FRAME)


def test_teaching_a_detector_is_refused(export, tmp_path):
    cv2.imwrite(str(tmp_path / "leaf.png"), FRAME)
    with pytest.raises(StomataError, match="cannot be taught"):
        teach(Analyser(export(names=["closed", "open"])), [LabelledFrame(tmp_path / "leaf.png", LABELS)])
