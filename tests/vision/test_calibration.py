import cv2
import numpy as np
import pytest

from agent.vision.calibration import micrometer_pitch
from tests.support.leaves import drawn


@pytest.mark.parametrize(("pitch", "degrees"), [(9.3, 0), (25.0, 31), (41.7, 90)])
def test_ticks_are_measured_at_any_angle(pitch, degrees):
    ruler = np.full((600, 800, 3), 200, np.uint8)
    for n in range(int(560 / pitch)):
        x = round(16 * (120 + n * pitch))
        cv2.line(ruler, (x, 16 * 250), (x, 16 * (390 if n % 5 == 0 else 330)), (40, 40, 40), 2, cv2.LINE_AA, 4)
    turned = cv2.warpAffine(ruler, cv2.getRotationMatrix2D((400, 300), degrees, 1), (800, 600), borderValue=(200,) * 3)
    assert micrometer_pitch(turned) == pytest.approx(pitch, rel=0.005)


def test_a_leaf_is_no_ruler():
    assert micrometer_pitch(drawn()[0]) is None
    assert micrometer_pitch(drawn(grass=True)[0]) is None
