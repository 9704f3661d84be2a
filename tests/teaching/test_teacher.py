from dataclasses import replace

import cv2
import pytest

from agent.simulation.leaf import Leaf, Specimen
from agent.teaching.fitting import teach
from agent.teaching.label_store import StoredFrame
from agent.teaching.labels import Label, LabelledFrame
from agent.teaching.suggestions import doubt
from agent.teaching.teacher import MOST_FRAMES, training_subset
from agent.training.evaluation.metrics import Evaluation
from agent.vision.analyser import Analyser
from agent.vision.lesson import Lesson
from tests.support.leaves import drawn, labelled, shipped


def saved(folder, name, frame, labels):
    cv2.imwrite(str(folder / f"{name}.png"), frame)
    return LabelledFrame(folder / f"{name}.png", tuple(labels))


def figures(analyser, frame):
    return Evaluation([(frame, analyser.analyse(cv2.imread(str(frame.path))).stomata)], 0).figures()


@pytest.fixture(scope="module")
def gaping(tmp_path_factory):
    """A crop whose closed stomata gape, so that the untaught model calls them all open."""
    folder, frames = tmp_path_factory.mktemp("gaping"), []
    for seed in range(1, 6):
        leaf = Leaf(seed, (640, 480), Specimen(stoma_px=48))
        frame, truth = leaf.draw([0.2 if n % 2 else 0.5 for n in range(len(leaf.sites))])
        labels = [labelled((s.x - 24, s.y - 24, s.x + 24, s.y + 24), s.openness > 0.3) for s in truth]
        frames.append(saved(folder, seed, frame, labels))
    return frames


@pytest.fixture(scope="module")
def outcome(gaping):
    return teach(shipped(), gaping[:4])


def test_the_reader_learns_a_new_crop_and_can_forget_it(gaping, outcome, tmp_path):
    assert outcome.reading.kept
    assert outcome.reading.before < 0.65 < 0.8 < outcome.reading.after
    (tmp_path / "lesson").write_bytes(outcome.lesson)
    taught = Analyser(lesson=tmp_path / "lesson")
    assert figures(taught, gaping[4])["state_accuracy"] > figures(shipped(), gaping[4])["state_accuracy"] + 0.2
    assert taught.model_hash != shipped().model_hash == taught.taught(None).model_hash


def test_what_was_learnt_stays_unless_labels_speak_against_it(gaping, outcome):
    def relabelled(is_open):
        return [replace(f, labels=tuple(labelled(a.box, is_open(a)) for a in f.labels)) for f in gaping[:2]]

    taught, learnt = shipped().taught(outcome.lesson), Lesson.from_bytes(outcome.lesson).reader
    boxes_only = teach(taught, relabelled(lambda _: None))
    assert Lesson.from_bytes(boxes_only.lesson).reader.bias == learnt.bias
    assert teach(taught, gaping[:4]).lesson == outcome.lesson
    contrary = teach(taught, relabelled(lambda label: not label.is_open))
    assert (now := Lesson.from_bytes(contrary.lesson).reader) is None or now.bias != learnt.bias


def test_a_large_import_does_not_crowd_out_the_growers_own_labels():
    graded = (Label(box=(0, 0, 9, 9), verdict="closed"),)
    imported = [StoredFrame(f"imported-{n}", None, "", True, ()) for n in range(500)]
    own = [StoredFrame(f"own-{n}", "leaf-1", "", n < 5, graded) for n in range(17)]
    chosen = training_subset(imported + own)
    assert len(chosen) == MOST_FRAMES and chosen[-17:] == own


def test_the_finder_learns_stomata_that_it_was_unsure_of(tmp_path):
    timid = Analyser(min_score=0.9)
    frames = [saved(tmp_path, seed, *drawn(seed, grass=True, blur=0.04)) for seed in range(1, 6)]
    outcome = teach(timid, frames[:4])
    assert outcome.finding.kept
    assert figures(timid.taught(outcome.lesson), frames[4])["f1"] > figures(timid, frames[4])["f1"]


def test_labels_that_teach_nothing_leave_the_model_alone(tmp_path):
    frames = []
    for seed in (1, 2, 4):
        stomata = shipped().analyse(drawn(seed)[0]).stomata
        frames.append(saved(tmp_path, seed, drawn(seed)[0], (Label.named(s.box, s.state.value) for s in stomata)))
    assert teach(shipped(), frames).lesson is None


def test_labels_of_one_state_are_not_enough(gaping):
    frames = [replace(f, labels=tuple(a for a in f.labels if a.is_open), exhaustive=False) for f in gaping[:2]]
    outcome = teach(shipped(), frames)
    assert (outcome.lesson, outcome.reading.after) == (None, None)
    assert "5 open and 5 closed" in outcome.reading.note


@pytest.mark.parametrize(
    ("content", "cause"), [(Lesson("other").to_bytes(), "another base model"), (b"{", "cannot be read")]
)
def test_an_unusable_lesson_is_reported_and_measuring_goes_on(tmp_path, content, cause):
    (tmp_path / "lesson").write_bytes(content)
    analyser = Analyser(lesson=tmp_path / "lesson")
    assert cause in analyser.fallback
    assert analyser.model_hash == shipped().model_hash


def test_close_calls_come_first():
    sure, close, faint = ({"score": s, "openness": o} for s, o in ((0.95, 0.4), (0.95, 0.05), (0.45, 0.4)))
    assert min(doubt(close), doubt(faint)) > 3 * doubt(sure)


def test_corrected_widths_are_learnt(tmp_path):
    frames = []
    for seed in range(1, 5):
        frame = drawn(seed, species=2)[0]
        wide = [stoma for stoma in shipped().analyse(frame).stomata if stoma.pore and stoma.pore.width_px]
        labels = (Label(stoma.box, "open", pore_width_px=1.3 * stoma.pore.width_px) for stoma in wide)
        frames.append(replace(saved(tmp_path, seed, frame, labels), exhaustive=False))
    taught = shipped().taught(teach(shipped(), frames).lesson)
    before, after = (each.analyse(drawn(6, species=2)[0]).mean_pore_width_px for each in (shipped(), taught))
    assert after / before == pytest.approx(1.3, abs=0.1)
