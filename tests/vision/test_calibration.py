from math import dist

import cv2
import numpy as np
import pytest

from agent.vision.calibration import micrometer_ticks
from tests.support.leaves import drawn


def ruler(pitch, degrees):
    picture = np.full((600, 800, 3), 200, np.uint8)
    for n in range(int(560 / pitch)):
        x = round(16 * (120 + n * pitch))
        cv2.line(picture, (x, 16 * 250), (x, 16 * (390 if n % 5 == 0 else 330)), (40, 40, 40), 2, cv2.LINE_AA, 4)
    turn = cv2.getRotationMatrix2D((400, 300), degrees, 1)
    return cv2.warpAffine(picture, turn, (800, 600), borderValue=(200,) * 3)


@pytest.mark.parametrize(("pitch", "degrees"), [(9.3, 0), (25.0, 31), (41.7, 90)])
def test_ticks_are_found_at_any_angle(pitch, degrees):
    picture = ruler(pitch, degrees)
    ticks = micrometer_ticks(picture)
    assert dist(ticks[0], ticks[-1]) / (len(ticks) - 1) == pytest.approx(pitch, rel=0.005)
    assert all(picture[round(y), round(x), 0] < 120 for x, y in ticks)


@pytest.mark.parametrize("blur", [4, 5, 6, 8])
def test_a_soft_ruler_does_not_pass_every_fifth_tick_for_the_finest(blur):
    assert micrometer_ticks(cv2.GaussianBlur(ruler(9.3, 0), (0, 0), blur)) == []


def test_a_leaf_is_no_ruler():
    assert micrometer_ticks(drawn()[0]) == []
    assert micrometer_ticks(drawn(grass=True)[0]) == []
