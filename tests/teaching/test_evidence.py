from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from agent.storage.store import History
from agent.teaching.evidence import BY_LUCK, NEAR_CHANCE, doubt_of_finding, doubt_of_reading
from agent.teaching.labels import Label
from agent.teaching.outcome import Comparison, Outcome
from agent.teaching.teacher import Teacher
from tests.support.readings import make_reading


def verdicts(right, of):
    """So many right among the open labels, and as many among the closed."""
    return [(is_open == (n < right), is_open) for is_open in (True, False) for n in range(of)]


@pytest.mark.parametrize(
    ("before", "after", "of", "doubt"),
    [
        (48, 53, 100, NEAR_CHANCE),
        (10, 60, 100, NEAR_CHANCE),
        (8, 9, 10, BY_LUCK),
        (80, 90, 100, None),
        (5, 9, 10, None),
    ],
)
def test_a_reader_must_beat_chance_and_luck(before, after, of, doubt):
    assert doubt_of_reading(verdicts(before, of), verdicts(after, of)) == doubt


def test_of_two_equally_good_readers_luck_seldom_prefers_one():
    random, labels = np.random.default_rng(0), [True] * 20 + [False] * 10

    def reader():
        return [(is_open == (random.random() < 0.8), is_open) for is_open in labels]

    assert np.mean([doubt_of_reading(reader(), reader()) is None for _ in range(1000)]) < 0.06


@pytest.mark.parametrize(
    ("before", "after", "doubt"),
    [((2, 20, 20), (6, 10, 20), NEAR_CHANCE), ((16, 0, 20), (19, 2, 20), BY_LUCK), ((12, 3, 20), (18, 1, 20), None)],
)
def test_a_finder_must_beat_chance_and_luck(before, after, doubt):
    assert doubt_of_finding([before] * 2, [after] * 2) == doubt


@pytest.mark.parametrize(
    ("held_out", "on_all", "earlier", "checks"),
    [
        (9, 1.0, None, {"leaf-1": True}),
        (7, 1.0, None, {}),  # it has only learnt its labels by heart
        (5, 1.0, None, {"leaf-1": False}),
        (9, 1.0, "measured-this-frame", {"leaf-1": True}),
        (9, 1.0, "taught-after-this-frame", {}),
        (9, 0.5, "taught-after-this-frame", {"leaf-1": False}),
    ],
)
def test_trust_comes_only_from_frames_that_the_model_in_force_did_not_learn(
    rig, clock, held_out, on_all, earlier, checks
):
    def teach(frames):
        pooled = Comparison(0.95, 0.95, False, "")
        return Outcome(None, "hash", pooled, pooled, (10, 10), {frames[0].path: verdicts(held_out, 10)}, earlier, [])

    server = SimpleNamespace(teach=teach, agreement=lambda *_: [on_all] * 2)
    worker = SimpleNamespace(ready=lambda: None, unload=lambda: None, slowly=lambda _: server)
    rig.data_dir.mkdir()
    (rig.data_dir / "a.jpg").touch()
    history = History(rig.config().database, clock)
    reading = make_reading(taken_at=clock.now() - timedelta(hours=1), model_hash="measured-this-frame", picture="a.jpg")
    history.add_reading(reading, [], None)
    teacher = Teacher(rig.config(), clock, history, worker)
    teacher.labels.put(reading.to_dict(), [Label((0, 0, 9, 9), "open")])
    assert teacher.teach()["checks"] == checks
    history.close()
