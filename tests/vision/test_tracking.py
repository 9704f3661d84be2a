import json

import numpy as np

from agent.core.analysis import State, Stoma
from agent.vision.tracking import Tracker, Tracks

SIZE = (1200, 900)


def pattern(seed):
    rng = np.random.default_rng(seed)
    grid = np.mgrid[100:1100:140, 100:800:140].reshape(2, -1)
    return (grid[0] + 1j * grid[1] + rng.uniform(-45, 45, 40) + 1j * rng.uniform(-45, 45, 40)).round()


def stomata(points):
    return [Stoma((p.real - 25, p.imag - 25, p.real + 25, p.imag + 25), 0.9, State.CLOSED, 0.0) for p in points]


def test_identities_survive_drift_misses_and_a_restart():
    rng, tracker, points = np.random.default_rng(0), Tracker(), pattern(1)
    ids = np.array(tracker.follow(SIZE, stomata(points)).ids)
    for _ in range(15):
        points = (
            (points - 600 - 450j) * np.exp(1j * rng.uniform(-0.06, 0.06))
            + 600
            + 450j
            + complex(*rng.uniform(-60, 60, 2))
        )
        seen = rng.permutation(40)[:32]
        tracker = Tracker(json.loads(json.dumps(tracker.state())))
        tracks = tracker.follow(SIZE, stomata(points[seen] + rng.normal(0, 2, 32)))
        assert tracks.same_leaf
        assert tracks.ids == tuple(ids[seen])


def test_drift_is_measured():
    tracker = Tracker()
    tracker.follow(SIZE, stomata(pattern(1)))
    assert round(tracker.follow(SIZE, stomata(pattern(1) + 30 + 40j)).drift_px) == 50


def test_another_leaf_is_noticed_and_gets_new_identities():
    tracker = Tracker()
    old = tracker.follow(SIZE, stomata(pattern(1)))
    new = tracker.follow(SIZE, stomata(pattern(2)))
    assert new.same_leaf is False
    assert not set(old.ids) & set(new.ids)


def test_a_frame_that_shows_too_little_changes_nothing():
    tracker = Tracker()
    ids = tracker.follow(SIZE, stomata(pattern(1))).ids
    assert tracker.follow(SIZE, stomata(pattern(2)[:2])) == Tracks((None, None), None, None)
    assert tracker.follow(SIZE, stomata(pattern(1))).ids == ids
