import json
from functools import cache

import cv2
import numpy as np
import pytest

from agent.simulation.leaf import Leaf, Specimen
from tests.support.commands import stomata
from tests.support.living import disturbed

SHARES = 0, 0.4, 0.7, 1, 0.5


@cache
def frames():
    leaf, rng = Leaf(2, (640, 480), Specimen(stoma_px=52)), np.random.default_rng(0)
    return [disturbed(leaf.draw([0.3 * share] * len(leaf.sites))[0], rng) for share in SHARES]


def folder(path):
    for number, frame in enumerate(frames(), 8):  # so that 9 must come before 10
        cv2.imwrite(str(path / f"t{number}.png"), frame)
    return path


def tiff(path):
    cv2.imwritemulti(str(path / "leaf.tif"), frames())
    return path / "leaf.tif"


def video(path):
    writer = cv2.VideoWriter(str(path / "leaf.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 5, (640, 480))
    for frame in frames():
        writer.write(frame)
    writer.release()
    return path / "leaf.avi"


@pytest.mark.parametrize("save", [folder, tiff, video])
def test_one_leaf_over_time(tmp_path, save):
    done = stomata("analyze", "--time-lapse", "--json", "--um-per-px", 0.5, save(tmp_path))
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert [line["frame"] for line in lines] == list(range(len(SHARES)))
    assert [line["relative_opening"] for line in lines] == pytest.approx(SHARES, abs=0.1)
    assert lines[3]["mean_pore_width_um"] == pytest.approx(lines[3]["mean_pore_width_px"] / 2, abs=0.01)
    shut, wide = ({s["track"]: s for s in lines[n]["stomata"] if s["state"] != "unreadable"} for n in (0, 3))
    assert len(shut.keys() & wide.keys()) >= 0.85 * len(wide) > 8
    assert all(s["pore_area_um2"] == pytest.approx(s["pore_area_px2"] / 4, abs=0.01) for s in wide.values())


def test_a_bad_frame_is_named_and_the_rest_keep_their_numbers(tmp_path):
    (folder(tmp_path) / "t9.png").write_bytes(b"junk")
    done = stomata("analyze", "--time-lapse", "--json", tmp_path, "--annotated", tmp_path / ".checked")
    assert done.exit_code == 1 and "t9.png" in done.stderr
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == [0, 2, 3, 4]
    assert len(list((tmp_path / ".checked").iterdir())) == 4


def test_the_daemon_s_annotated_copies_are_not_frames(tmp_path):
    for name in "1.jpg", "1.annotated.jpg", "2.jpg", "2.annotated.jpg":
        cv2.imwrite(str(tmp_path / name), frames()[3])
    lines = stomata("analyze", "--time-lapse", "--json", tmp_path).stdout.splitlines()
    assert [json.loads(line)["image"] for line in lines] == [str(tmp_path / "1.jpg"), str(tmp_path / "2.jpg")]
