import cv2
import numpy as np
import pytest

from agent.core.analysis import State, Status
from agent.simulation.drawing.canvas import Lighting
from agent.simulation.drawing.leafless import leafless
from agent.simulation.leaf import Leaf, Specimen
from agent.teaching.labels import LabelledFrame
from agent.teaching.matching import holds_centre, match
from agent.training.evaluation.metrics import Evaluation
from agent.vision import finder, quality
from agent.vision.burnt_in import in_captions
from agent.vision.geometry import grade
from tests.support.leaves import drawn, shipped


def figures(frame, labels):
    return Evaluation([(LabelledFrame(None, labels), shipped().analyse(frame).stomata)], 0).figures()


@pytest.mark.parametrize("lighting", list(Lighting))
def test_finds_and_grades_drawn_leaves(lighting):
    marks = [figures(*drawn(seed, lighting=lighting)) for seed in (1, 2, 4)]
    assert np.mean([mark["f1"] for mark in marks]) > 0.9
    assert np.mean([mark["state_accuracy"] for mark in marks]) > 0.85


@pytest.mark.parametrize(("length", "size"), [(25, (640, 480)), (110, (1248, 928)), (250, (2560, 1600))])
def test_finds_the_scale_by_itself(length, size):
    frame, labels = drawn(2, size, stoma_px=length)
    assert shipped().analyse(frame).stoma_px == pytest.approx(length, rel=0.3)
    assert figures(frame, labels)["f1"] > 0.85


def test_finds_stomata_400_pixels_long():
    frame, labels = drawn(2, (400, 300), stoma_px=80, spacing=1.5)
    large = shipped().analyse(cv2.resize(frame, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC))
    assert large.stoma_px == pytest.approx(400, rel=0.2)
    assert len(large.stomata) == pytest.approx(len(labels), abs=1)


def test_a_wrong_remembered_scale_is_corrected():
    frame, _ = drawn()
    assert shipped().analyse(frame, stoma_px=200).stomata == shipped().analyse(frame).stomata


def test_a_usual_field_needs_one_look_to_find_its_scale(monkeypatch):
    maps, score_map = [], finder.Finder.score_map
    monkeypatch.setattr(finder.Finder, "score_map", lambda *arguments: maps.append(arguments) or score_map(*arguments))
    assert shipped().analyse(drawn()[0]).status is Status.OK
    assert len(maps) == 1


def test_grey_is_the_mean_of_the_colours_in_every_strip():
    frame = np.random.default_rng(0).integers(0, 256, (701, 500, 3), np.uint8)
    assert np.abs(quality.to_grey(frame) - frame.mean(2)).max() <= 1


def test_earlier_frames_change_nothing():
    first = shipped().analyse(drawn()[0])
    shipped().analyse(drawn(1, stoma_px=30)[0])
    assert shipped().analyse(drawn()[0]).stomata == first.stomata


def test_seams_neither_double_nor_lose_stomata(monkeypatch):
    grey = quality.to_grey(drawn()[0])
    whole = shipped().finder.score_map(grey, 0.8).detections(0.6)
    monkeypatch.setattr(finder, "TILE", 256)
    tiled = shipped().finder.score_map(grey, 0.8).detections(0.5)
    distances = np.abs(whole.centres[:, None] - tiled.centres)
    assert len(whole.scores) > 20
    assert ((distances < 15).sum(1) == 1).all()


def test_closed_stomata_are_found_and_read_as_often_as_open_ones():
    read = {0.0: 0, 0.3: 0}
    for seed in range(6):
        leaf = Leaf(seed, (640, 480), Specimen(species=seed, stoma_px=48, blur=0.02))
        for openness in read:
            analysis = shipped().analyse(leaf.draw([openness] * len(leaf.sites))[0], 50)
            read[openness] += analysis.open + analysis.closed
    assert read[0.0] == pytest.approx(read[0.3], rel=0.05)


def test_grade_and_openness_agree_and_cut_stomata_are_unreadable():
    frame, labels = drawn()
    left, top, right, bottom = next(a.box for a in labels if 100 < a.box[0] < 250 and 50 < a.box[1] < 500)
    start = round((left + right) / 2) - 10
    stomata = shipped().analyse(frame[:, start:]).stomata
    cut = match([(0, top, right - start, bottom)], stomata, holds_centre)[0]
    assert (cut.state, cut.openness) == (State.UNREADABLE, None)
    assert all(s.state is (State.UNREADABLE if s.openness is None else grade(s.openness)) for s in stomata)


@pytest.mark.parametrize(
    ("spoil", "refusals"),
    [
        (lambda frame, step: cv2.GaussianBlur(frame, (0, 0), 0.4 * 1.7**step), {Status.BLURRED}),
        (lambda frame, step: cv2.resize(frame, None, fx=0.8**step, fy=0.8**step, interpolation=3), {Status.TOO_SMALL}),
        (lambda frame, step: frame // 2**step, {Status.DARK}),
    ],
    ids=["blurred", "shrunk", "dimmed"],
)
def test_the_ratio_holds_until_the_frame_is_refused(spoil, refusals):
    frame, _ = drawn()
    truth = shipped().analyse(frame).open_ratio
    analyses = [shipped().analyse(spoil(frame, step)) for step in range(1, 6)]
    assert analyses[0].status is Status.OK
    assert analyses[-1].status in refusals
    assert all(abs(a.open_ratio - truth) <= 0.1 for a in analyses if a.status is Status.OK)


def test_refusals_name_their_cause():
    frame, _ = drawn()
    assert shipped().analyse(cv2.multiply(frame, (6, 6, 6, 0))).status is Status.OVEREXPOSED
    assert shipped().analyse(frame[:220, :260]).status is Status.TOO_FEW
    assert shipped().analyse(cv2.GaussianBlur(frame, (0, 0), 10)).status is Status.BLURRED
    assert shipped().analyse(np.full_like(frame, 120)).status is Status.NO_LEAF


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 2000, 3), (900, 5, 3)])
def test_odd_shapes_show_no_leaf(shape):
    assert shipped().analyse(np.full(shape, 99, np.uint8)).status is Status.NO_LEAF


def test_frames_with_no_leaf_are_never_ok():
    rng = np.random.default_rng(0)
    noise = [rng.normal(128, level, (480 // n, 640 // n, 3)).clip(0, 255) for n in (1, 4, 32) for level in (4, 40)]
    frames = [cv2.resize(coarse.astype(np.uint8), (640, 480), interpolation=cv2.INTER_CUBIC) for coarse in noise]
    frames += [leafless(seed, (640, 480)) for seed in range(15)]
    assert [n for n, frame in enumerate(frames) if shipped().analyse(frame).open_ratio is not None] == []


def test_sharpness_follows_focus_and_not_the_pores():
    leaf = Leaf(2, (640, 480), Specimen(stoma_px=48))
    shut, wide = (shipped().analyse(leaf.photograph(share)).sharpness for share in (0, 1))
    assert wide == pytest.approx(shut, rel=0.03)
    assert shipped().analyse(cv2.GaussianBlur(leaf.photograph(1), (0, 0), 1.2)).sharpness < 0.85 * wide


@pytest.mark.parametrize("ink", [(255, 255, 255), (0, 0, 0)])
def test_a_burnt_in_date_holds_no_stomata(ink):
    stamped = cv2.putText(drawn()[0].copy(), "20/09/08 08:00:06", (20, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.6, ink, 3)
    clean = [stoma.box for stoma in shipped().analyse(drawn()[0]).stomata]
    found = shipped().analyse(stamped).stomata
    assert all(any(holds_centre(stoma.box, box) for box in clean) for stoma in found if stoma.box[1] < 70)
    on_the_date, on_the_leaf = in_captions(quality.to_grey(stamped), np.array([200 + 42j, 200 + 100j]))
    assert on_the_date and not on_the_leaf
