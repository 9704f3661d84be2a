import json
from functools import cache

import cv2
import numpy as np
import pytest

from agent.core.analysis import Status
from agent.simulation.drawing.leafless import leafless
from agent.simulation.leaf import Leaf, Specimen
from agent.vision.analyser import Analyser
from agent.vision.following import FollowedLeaf
from agent.vision.leaf_map import Site
from tests.support.leaves import shipped
from tests.support.living import disturbed

SIZE = 800, 608
WIDE = 0.28
each_kind = pytest.mark.parametrize("grass", [False, True], ids=["broadleaf", "grass"])


@cache
def frame(share=1.0, grass=False, seed=2):
    """With every pore at this share of its widest."""
    leaf = Leaf(seed, SIZE, Specimen(grass=grass, waxy=grass, stoma_px=56, spacing=1.5 if grass else 2))
    return leaf.draw([WIDE * share] * len(leaf.sites))[0]


def follow(frames, saved=None):
    """As the daemon does it, with the map saved between frames."""
    analyses = []
    for each in frames:
        leaf = FollowedLeaf(shipped(), saved)
        analyses.append(leaf.analyse(each))
        saved = json.loads(json.dumps(leaf.save()))
    return analyses, saved


def read(analysis):
    return {stoma.track for stoma in analysis.stomata if stoma.pore}


@each_kind
def test_pores_are_followed_from_wide_to_shut_and_back(grass):
    rng, shares = np.random.default_rng(0), [1, 1, 1, 1, 0.85, 0.5, 0, 0, 1]
    analyses, _ = follow(disturbed(frame(share, grass), rng) for share in shares)
    assert [each.following.relative_opening for each in analyses[:2]] == [None, None]
    assert [each.following.relative_opening for each in analyses[4:]] == pytest.approx(shares[4:], abs=0.1)
    assert [each.open_ratio for each in analyses[5:]] == pytest.approx([1, 0, 0, 1], abs=0.1)
    assert len(read(analyses[6]) & read(analyses[0])) >= 0.85 * len(read(analyses[0]))


def test_a_still_leaf_is_steady_is_seldom_searched_and_its_map_does_not_grow(monkeypatch):
    rng, searches, find = np.random.default_rng(0), [], Analyser.find
    monkeypatch.setattr(Analyser, "find", lambda *arguments: searches.append(1) or find(*arguments))
    _, early = follow(disturbed(frame(), rng) for _ in range(8))
    searches.clear()
    analyses, late = follow((disturbed(frame(), rng) for _ in range(24)), early)
    assert np.ptp([each.following.relative_opening for each in analyses]) <= 0.06
    assert 1 <= len(searches) <= 4
    assert len(json.dumps(late)) < 1.1 * len(json.dumps(early))


def test_a_track_stays_on_its_stoma_as_the_leaf_drifts_and_turns():
    move = cv2.getRotationMatrix2D((400, 304), 7, 1.02) + np.array([[0, 0, 60], [0, 0, -45]])
    (first, second), _ = follow([frame(), cv2.warpAffine(frame(0), move, SIZE, borderMode=cv2.BORDER_REPLICATE)])
    before = {stoma.track: move @ [stoma.pore.x, stoma.pore.y, 1] for stoma in first.stomata if stoma.pore}
    apart = [np.hypot(*before[s.track] - (s.pore.x, s.pore.y)) for s in second.stomata if s.pore and s.track in before]
    assert len(apart) > 12 and max(apart) < 8
    assert second.following.drift_px == pytest.approx(75, abs=2)


@pytest.mark.parametrize(
    "mishap",
    [
        lambda: leafless(3, SIZE),
        lambda: np.full_like(frame(), 120),
        lambda: cv2.addWeighted(cv2.GaussianBlur(frame(), (0, 0), 4), 0.5, np.full_like(frame(), 150), 0.5, 0),
        lambda: frame() // 16,
    ],
    ids=["fallen", "blank", "fogged", "dark"],
)
def test_a_leaf_that_cannot_be_seen_is_not_closed_and_is_known_again(mishap):
    first, *spoiled, last = follow([frame(), *[mishap()] * 4, frame()])[0]
    assert [(each.open_ratio, each.following.relative_opening) for each in spoiled] == [(None, None)] * 4
    assert (last.following.same_leaf, read(last)) == (True, read(first))


@each_kind
def test_another_leaf_is_read_as_it_is_alone_and_gets_new_tracks(grass):
    (first, second), _ = follow([frame(1, grass), frame(0.6, grass, seed=5)])
    alone = shipped().analyse(frame(0.6, grass, seed=5))
    assert second.following.same_leaf is False and not read(first) & read(second)
    assert second.mean_pore_width_px == pytest.approx(alone.mean_pore_width_px, rel=0.03)


def test_a_map_begun_at_night_fills_in_at_dawn():
    _, night = follow([frame(0)] * 5)
    night["sites"] = night["sites"][::2]  # as if the finder had missed the rest
    analyses, _ = follow([frame(0), frame(0.5), frame()], night)
    assert analyses[0].following.relative_opening is None
    assert len(read(analyses[-1])) >= 0.95 * sum(bool(stoma.pore) for stoma in shipped().analyse(frame()).stomata)


def test_what_is_no_stoma_is_dropped():
    (first,), saved = follow([frame()])
    known = np.array([complex(site["x"], site["y"]) for site in saved["sites"]])
    places = np.array([complex(x, y) for x in range(100, 700, 20) for y in range(100, 500, 20)])
    bare = places[np.abs(places[:, None] - known).min(1).argmax()]
    saved["sites"].append(vars(Site(999, bare.real, bare.imag, 50, 50, best_score=0.6, mean_score=0.6, searches=1)))
    analyses, _ = follow([frame()] * 14, saved)
    assert {stoma.track for stoma in analyses[-1].stomata} == {stoma.track for stoma in first.stomata}


def test_a_slow_drought_does_not_become_the_new_widest():
    analyses, _ = follow(frame(round(1 - 0.02 * step, 2)) for step in range(14))
    assert analyses[-1].status is Status.OK
    assert analyses[-1].following.relative_opening == pytest.approx(0.74, abs=0.06)


def test_a_speck_that_was_once_taken_for_a_stoma_goes_but_a_stoma_that_has_shut_stays():
    def doubtful(**history):
        return Site(1, 0, 0, mean_score=0.1, searches=5, presence=0.95, **history).doubtful

    assert doubtful(best_score=0.6)
    assert not doubtful(best_score=0.9) and not doubtful(best_score=0.6, confirmed=True)


def test_a_stoma_that_has_only_been_shut_is_read_at_the_middle_of_its_box():
    def moved(saved):
        return [bool(site["pore_dx"] or site["pore_dy"]) for site in saved["sites"] if site["angle"] is not None]

    _, at_night = follow([frame(0)] * 3)
    _, at_dawn = follow([frame(0.5)], at_night)
    assert np.mean(moved(at_night)) < 0.1
    assert np.mean(moved(at_dawn)) > 0.9
