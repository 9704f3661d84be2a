"""The shipped model's promises on real pictures. The floors sit a little under the model card's figures."""

import pytest

from agent.core.analysis import Status
from agent.teaching.label_import import read_folder
from agent.training.evaluation.metrics import Evaluation
from agent.vision.calibration import micrometer_ticks
from agent.vision.images import read_image
from tests.support.leaves import shipped


@pytest.mark.parametrize(
    ("folder", "floors"),
    [
        ("val/arabidopsis-cleared", {"f1": 0.87}),
        ("val/arabidopsis-imprint", {"f1": 0.89, "state_accuracy": 0.84}),
        ("val/wheat-imprint", {"f1": 0.94}),
        ("val/dayflower-leaf", {"recall": 0.95}),
        ("unseen/barley-leaf", {"f1": 0.86}),
        ("unseen/wheat-leaf", {"f1": 0.92}),
        ("unseen/grass-papillae", {"f1": 0.84}),
    ],
)
def test_figures(stomata_data, folder, floors):
    frames = read_folder(stomata_data / folder)
    figures = Evaluation([(f, shipped().analyse(read_image(f.path)).stomata) for f in frames], 0).figures()
    assert {name: figures[name] for name, floor in floors.items() if figures[name] < floor} == {}


def test_the_micrometer_is_measured_and_is_no_leaf(stomata_data):
    frame = read_image(stomata_data / "unseen" / "stage-micrometer.jpg")
    assert shipped().analyse(frame).status is Status.NO_LEAF
    ticks = micrometer_ticks(frame)
    assert 10 * (len(ticks) - 1) / (ticks[-1][0] - ticks[0][0]) == pytest.approx(0.8, rel=0.03)
