"""The installed wheel on emulated aarch64, whose integer kernels are not those of x86. `make test-arm` sets it up."""

import json
import os
import subprocess

import cv2
import numpy as np
import pytest

from tests.support.commands import stomata
from tests.support.leaves import drawn

pytestmark = pytest.mark.skipif("STOMATA_ARM" not in os.environ, reason="`make test-arm` runs it")


def test_arm_agrees_with_this_machine(tmp_path):
    for seed, name in enumerate(["a.jpg", "b.png", "c.tif"], 2):
        cv2.imwrite(str(tmp_path / name), drawn(seed)[0])
    words = "analyze", "--json", tmp_path
    emulated = subprocess.run([os.environ["STOMATA_ARM"], *words], capture_output=True, text=True, timeout=900)
    assert emulated.returncode == 0, emulated.stderr
    on_arm, here = (list(map(json.loads, run.stdout.splitlines())) for run in (emulated, stomata(*words)))
    assert [row["status"] for row in on_arm] == [row["status"] for row in here] == ["ok"] * 3
    for arm, x86 in zip(on_arm, here, strict=True):
        assert abs(arm["total"] - x86["total"]) <= 1 and abs(arm["open"] - x86["open"]) <= 1
        assert arm["mean_openness"] == pytest.approx(x86["mean_openness"], abs=0.01)
        boxes = np.array([stoma["box"] for stoma in arm["stomata"]])
        assert np.median([np.abs(boxes - stoma["box"]).max(1).min() for stoma in x86["stomata"]]) < 1
