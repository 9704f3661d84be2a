import cv2
import numpy as np
import pytest

from agent.camera.capture import Shot
from agent.camera.replay import Folder, Video
from agent.core.errors import StomataError

FRAMES = [np.full((64, 64, 3), level, np.uint8) for level in (40, 120, 200)]


def five_levels(source):
    return [source.grab(Shot(number)).mean() for number in range(5)]


def test_a_folder_loops(tmp_path):
    for number, frame in enumerate(FRAMES):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    assert five_levels(Folder(tmp_path)) == [40, 120, 200, 40, 120]


def test_a_video_loops(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "leaf.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 64))
    for frame in FRAMES:
        writer.write(frame)
    writer.release()
    assert five_levels(Video(tmp_path / "leaf.avi")) == pytest.approx([40, 120, 200, 40, 120], abs=4)


@pytest.mark.parametrize("kind", [Folder, Video])
def test_a_missing_source_is_named(tmp_path, kind):
    with pytest.raises(StomataError, match="gone does not exist"):
        kind(tmp_path / "gone").grab(Shot())
