from functools import cache

import cv2
import numpy as np
import pytest

from agent.core.analysis import Status
from agent.vision.depth import merge
from tests.support.leaves import drawn, shipped
from tests.support.planes import focal_planes


def sharp(seed=2):
    return drawn(seed, tilt=0, grain=0, jpeg_quality=100)[0]


@cache
def swept():
    return focal_planes(sharp(), 5, step_px=2.5)


def merged(planes, anchor=None):
    return merge(len(planes), planes.__getitem__, anchor)


def error(frame):
    """Against the sharp picture, in grey levels, whatever the exposure."""
    truth = sharp().astype(float)
    return np.abs(frame * (truth.mean() / frame.mean()) - truth).mean()


def noisy(frame, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, (*frame.shape[:2], 1))
    return np.clip(frame + noise, 0, 255).astype(np.uint8)


def test_a_tilted_leaf_that_no_plane_can_read_is_read_like_a_flat_one():
    flat, whole = shipped().analyse(sharp()), shipped().analyse(merged(swept(), anchor=2).frame)
    assert whole.status is Status.OK
    assert abs(whole.open - flat.open) <= 1 and abs(whole.closed - flat.closed) <= 1
    singles = [shipped().analyse(plane) for plane in swept()]
    assert max(single.open + single.closed for single in singles) < 0.8 * (whole.open + whole.closed)


def test_the_frame_has_the_anchors_field_despite_breathing_and_drift():
    assert error(merged(swept(), anchor=2).frame) < 0.6 * error(swept()[2])
    assert error(merged(swept(), anchor=0).frame) > error(swept()[2])


def test_the_order_of_the_planes_does_not_matter():
    assert np.array_equal(merged(swept()).frame, merged([swept()[n] for n in (3, 0, 4, 2, 1)]).frame)


@pytest.mark.parametrize("gain", [1, 0.3])
def test_noise_in_a_blurred_plane_does_not_pass_for_detail(gain):
    soft = cv2.GaussianBlur(sharp(), (0, 0), 1.5)
    result = merged([noisy(gain * cv2.GaussianBlur(sharp(), (0, 0), 4), gain * 20), soft])
    assert np.mean(result.frame == soft) > 0.98


def test_another_leaf_is_left_out_and_named_even_within_one_eyepiece():
    rim = cv2.circle(np.zeros_like(sharp()), (400, 304), 330, (1, 1, 1), cv2.FILLED)
    planes = [plane * rim for plane in (sharp(), swept()[2], cv2.GaussianBlur(sharp(3), (0, 0), 1))]
    result = merged(planes)
    assert result.strays == ([0, 1] if result.sharpest == 2 else [2])


def test_planes_that_show_nothing_are_no_strays():
    dark = [noisy(np.full_like(sharp(), 4), deviation) for deviation in (1, 2)]
    result = merged([*dark, sharp(), np.full_like(sharp(), 255)])
    assert result.strays == [] and np.array_equal(result.frame, sharp())
    assert merged(dark).strays == []


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 4000, 3), (40, 30, 3)])
def test_odd_shapes_give_a_frame_of_that_shape(shape):
    plane = noisy(np.full(shape, 128), 30)
    assert merged([plane, plane // 2]).frame.shape == shape
