import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from agent.core.analysis import State, Stoma
from agent.teaching.labels import TWO_STATES, Label, LabelledFrame
from agent.training.evaluation.metrics import Evaluation
from tests.support.leaves import labelled


def box(n, slip=0):
    return 100 * n + slip, 0, 100 * n + 40 + slip, 40


LABELS = (
    Label(box(0), "open"),
    Label(box(1), "open"),
    Label(box(2), "closed"),
    Label(box(3), "closed"),
    Label(box(9), "doubtful"),
)
FINDS = (
    Stoma(box(0), 0.9, State.LOPEN, 0.4),
    Stoma(box(7), 0.8, State.CLOSED, 0.0),  # false
    Stoma(box(9), 0.75, State.CLOSED, 0.0),  # counts neither way
    Stoma(box(1, slip=8), 0.7, State.CLOSED, 0.0),  # IoU 2/3, and misread
    Stoma(box(2), 0.6, State.CLOSED, 0.0),
    Stoma(box(3), 0.1, State.CLOSED, 0.0),  # too weak, but for the curves
)


def test_figures_match_a_count_by_pencil():
    figures = Evaluation([(LabelledFrame(None, LABELS), FINDS)], 0.5).figures()
    loose, tight = (26 + 75 * 0.8) / 101, (26 + 50 * 0.6) / 101
    expected = {"recall": 0.75, "precision": 0.75, "f1": 0.75, "count_error": 0, "state_accuracy": 0.75}
    expected |= {"map50": loose, "map50_95": 0.4 * loose + 0.6 * tight, "ratio_error": None}
    expected |= {"state_map50": (51 / 101 + 0.5) / 2}  # open: one of two; closed: both, after two false ones
    assert figures == pytest.approx(expected)


def test_a_partly_labelled_folder_gives_no_precision():
    evaluation = Evaluation([(LabelledFrame(None, LABELS, exhaustive=False), FINDS)], 0.5)
    assert [name for name, value in evaluation.figures().items() if value is not None] == ["recall", "state_accuracy"]
    expected = {("open", "open"): 1, ("open", "closed"): 1, ("closed", "closed"): 1, ("closed", "none"): 1}
    assert +evaluation.confusion() == expected


def test_average_precision_is_what_pycocotools_gives():
    rng, results, truth, finds = np.random.default_rng(0), [], [], []
    for image in range(6):
        labels = [labelled(box(n), bool(n % 2)) for n in range(12)]
        stomata = [
            Stoma(tuple(np.add(label.box, rng.normal(0, 4, 4))), rng.random(), State(state), None)
            for label in labels
            for state in rng.choice([label.name, "open", "closed"], rng.integers(3))
        ]
        results.append((LabelledFrame(None, tuple(labels)), sorted(stomata, key=lambda stoma: -stoma.score)))
        truth += [coco_entry(image, label.box, label.state, iscrowd=0, area=1) for label in labels]
        finds += [coco_entry(image, stoma.box, stoma.state, score=stoma.score) for stoma in stomata]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": n} for n in range(6)],
        "categories": [{"id": state.code} for state in TWO_STATES],
        "annotations": [entry | {"id": n} for n, entry in enumerate(truth, 1)],
    }
    coco.createIndex()
    theirs = []
    for by_state in (0, 1):
        reference = COCOeval(coco, coco.loadRes(finds), "bbox")
        reference.params.useCats = by_state
        reference.evaluate(), reference.accumulate(), reference.summarize()
        theirs.append(reference.stats)
    ours = Evaluation(results, 0.5).figures()
    assert [ours["map50_95"], ours["map50"], ours["state_map50"]] == pytest.approx([*theirs[0][:2], theirs[1][1]])


def coco_entry(image, corners, state, **more):
    left, top, right, bottom = corners
    return {"image_id": image, "bbox": [left, top, right - left, bottom - top], "category_id": state.code} | more
