import csv
from functools import cache

import cv2
import numpy as np
import pytest

from agent.simulation.leaf import Leaf, Specimen
from agent.tables import StomataError, analyze, fit_kinetics
from tests.support.commands import stomata


@cache
def closing():
    """A frame every 2 minutes. After 7 minutes the pores narrow, with a time constant of 6."""
    leaf = Leaf(2, (640, 480), Specimen(stoma_px=52))
    openness = 0.08 + 0.25 * np.exp(-np.clip(2 * np.arange(16) - 7, 0, None) / 6)
    return np.array([leaf.draw([each] * len(leaf.sites))[0] for each in openness])


def test_a_closing_is_fitted_for_the_leaf_and_each_pore(tmp_path):
    cv2.imwritemulti(str(tiff := tmp_path / "leaf $1$.tif"), list(closing()))
    done = stomata(
        "analyze", "--time-lapse", "--csv", "--every", "2m", "--um-per-px", 0.5, "--kinetics", tmp_path, tiff
    )
    frames = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["series"], float(row["time_s"])) for row in frames] == [(str(tiff), 120 * n) for n in range(16)]
    leaf, *pores = csv.DictReader((tmp_path / "kinetics.csv").read_text().splitlines())
    assert (leaf["track"], leaf["direction"], {pore["step"] for pore in pores}) == ("", "closing", {"1"})
    assert float(leaf["time_constant_s"]) == pytest.approx(360, rel=0.15)
    assert float(leaf["lag_s"]) == pytest.approx(420, abs=60)
    change = float(frames[-1]["mean_pore_width_um"]) - float(frames[0]["mean_pore_width_um"])
    assert float(leaf["amplitude_um"]) == pytest.approx(change, rel=0.15)
    fitted = [float(pore["time_constant_s"]) for pore in pores if not pore["declined"]]
    assert len(fitted) > 8 and np.median(fitted) == pytest.approx(float(leaf["time_constant_s"]), rel=0.15)
    assert cv2.imread(leaf["plot"]).std() > 0


@pytest.mark.parametrize(("light", "why"), [(1, "no step"), (0, "fewer than 8 frames with measured pores")])
def test_a_leaf_that_does_not_move_or_is_not_seen_is_declined(light, why):
    [leaf] = fit_kinetics(analyze(closing()[[0, 1, 2] * 3, ..., ::-1] * light, time_lapse=True, every="1m"))
    assert [(row["declined"], row["time_constant_s"]) for row in leaf.rows()] == [(why, None)]
    assert leaf.plot().axes


def test_no_times_are_made_up():
    with pytest.raises(StomataError, match="--every"):
        fit_kinetics(analyze(closing()[:2], time_lapse=True))
