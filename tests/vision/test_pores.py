import cv2
import numpy as np
import pytest

from agent.core.analysis import State, Status
from agent.core.pore import Pore
from agent.simulation.leaf import Leaf, Specimen
from agent.vision.lit_field import LitField
from tests.support.leaves import drawn, shipped


@pytest.mark.parametrize(("grass", "length"), [(False, 60), (True, 60), (False, 150)])
def test_pores_are_measured_in_the_pictures_own_pixels(grass, length):
    errors = []
    for seed in range(1, 5):
        leaf = Leaf(seed, (8 * length, 7 * length), Specimen(seed, grass, stoma_px=length, spacing=1.5, waxy=grass))
        frame, truth = leaf.draw([0.25] * len(leaf.sites))
        for pore in filter(None, (stoma.pore for stoma in shipped().analyse(frame).stomata)):
            true = min(truth, key=lambda each: np.hypot(each.x - pore.x, each.y - pore.y))
            width = true.openness * true.pore_length_px
            sizes = np.divide(
                [pore.width_px, pore.length_px, pore.area_px2 / true.pore_length_px],
                [width, true.pore_length_px, true.pore_fill * width],
            )
            errors.append(
                [
                    *sizes - 1,
                    np.sin(np.radians(pore.angle_deg) - true.angle),
                    np.hypot(true.x - pore.x, true.y - pore.y) / length,
                ]
            )
    assert len(errors) > 20
    assert (np.median(np.abs(errors), 0) < [0.12, 0.1, 0.15, 0.08, 0.03]).all()


def test_a_grass_pore_a_tenth_as_wide_as_long_is_open_and_a_shut_one_has_no_width():
    leaf = Leaf(2, (800, 608), Specimen(grass=True, waxy=True, spacing=1.5))
    ajar, shut = (shipped().analyse(leaf.draw([openness] * len(leaf.sites))[0]) for openness in (0.1, 0))
    assert ajar.open_ratio >= 0.9 and shut.open_ratio <= 0.1
    assert {(s.pore.width_px, s.pore.area_px2) for s in shut.stomata if s.state is State.CLOSED} == {(0, 0)}


def test_stomata_whose_pores_are_blurred_away_are_counted_but_give_no_ratio():
    sharp = shipped().analyse(drawn()[0])
    soft = shipped().analyse(cv2.GaussianBlur(drawn()[0], (0, 0), 2))
    assert (soft.status, soft.open_ratio, soft.mean_pore_width_px) == (Status.UNRESOLVED, None, None)
    assert soft.density_per_px2 == pytest.approx(sharp.density_per_px2, rel=0.1)


@pytest.mark.parametrize("fill", [0.67, 0.785, 0.9])
def test_an_outline_has_the_measures_of_its_pore(fill):
    outline = np.float32(Pore(500, 300, 30, 400, 100, 40_000 * fill).outline())
    along = (outline - (500, 300)) @ [np.cos(np.pi / 6), np.sin(np.pi / 6)]
    assert (cv2.contourArea(outline), np.ptp(along)) == pytest.approx((40_000 * fill, 400), rel=0.03)


@pytest.mark.parametrize("eyepiece", [False, True])
def test_density_is_that_of_the_lit_field(eyepiece):
    rng, grey = np.random.default_rng(0), np.full((900, 1200), 130, np.uint8)
    centres = rng.uniform(-20, (1220, 920), (50_000, 2))  # the frame's edge cuts some down to slivers
    if eyepiece:
        grey = cv2.circle(np.full_like(grey, 4), (600, 450), 420, 130, cv2.FILLED)
    boxes = (np.tile(centres, 2) + np.array([-30, -20, 30, 20])).clip(0, (1200, 900, 1200, 900))
    assert LitField(grey).density(boxes) == pytest.approx(50_000 / (1240 * 940), rel=0.02)


def test_an_eyepiece_s_reflections_are_not_part_of_the_field():
    grey = cv2.circle(np.full((900, 1200), 4, np.uint8), (600, 450), 440, 120, 12)  # the barrel
    cv2.circle(cv2.circle(grey, (1150, 850), 120, 60, cv2.FILLED), (600, 450), 360, 160, cv2.FILLED)
    assert 1 / LitField(grey).density(np.array([[570.0, 430, 630, 470]])) == pytest.approx(np.pi * 360**2, rel=0.04)


def test_a_stoma_that_a_black_border_cuts_is_not_graded():
    grey = np.pad(np.full((600, 600), 130, np.uint8), 200)
    boxes = np.array([[196, 400, 230, 460], [400, 770, 460, 803], [202, 500, 262, 540], [400, 400, 435, 460]], float)
    assert LitField(grey).whole(boxes, 60).tolist() == [False, False, True, True]
