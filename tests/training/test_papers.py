import json

import pytest
import torch
from typer.testing import CliRunner

from agent.cli import app
from agent.teaching.label_export import write_coco
from agent.teaching.labels import FOUR_STATES, TWO_STATES, Label, LabelledFrame
from agent.training.papers import ablation, four_grades
from agent.training.papers.assignment import Truth, sim_ota, task_aligned
from agent.training.papers.four_grades import draw_frames
from agent.training.papers.losses import yolov8_loss, yolox_loss
from agent.training.papers.networks import PaperDetector
from agent.training.papers.presets import Preset
from agent.training.papers.views import views
from agent.training.real import frame_examples
from agent.vision.analyser import Analyser
from agent.vision.detector import Detector
from tests.support.tensorrt_rules import broken_rules

FIXED_WEIGHTS = 16  # the published counts include the constants that average YOLOv8's distributions
FAMILIES = [("yolov8", yolov8_loss, task_aligned), ("yolox", yolox_loss, sim_ota)]


def stomata(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaves")
    write_coco(draw_frames(folder / "drawn", range(4)), folder / "data")
    return folder / "data"


@pytest.mark.parametrize(
    ("preset", "published"),
    [
        (Preset(size="n"), 3_157_200 - FIXED_WEIGHTS),
        (Preset(size="s"), 11_166_560 - FIXED_WEIGHTS),
        (Preset(size="m"), 25_902_640 - FIXED_WEIGHTS),
        (Preset(size="s", p2=True), 10_884_336 - FIXED_WEIGHTS),
        (Preset("yolox", "s"), pytest.approx(9.0e6, abs=0.05e6)),
        (Preset("yolox", "m"), pytest.approx(25.3e6, abs=0.05e6)),
    ],
)
def test_parameter_counts_are_the_published_ones_for_80_classes(preset, published):
    assert sum(weights.numel() for weights in PaperDetector(preset, 80).parameters()) == published


def one_stoma(family, classes):
    torch.manual_seed(0)
    guesses = PaperDetector(Preset(family, "n"), 2).guess(torch.rand(1, 3, 128, 128))
    boxes = torch.tensor([[[20.0, 30, 60, 66], [80, 80, 120, 120]]])
    return guesses, Truth(boxes, torch.tensor([[classes, [1.0, 0]]]), torch.tensor([[True, False]]))


@pytest.mark.parametrize(("family", "loss", "assign"), FAMILIES)
def test_the_cell_that_fits_best_answers_for_a_stoma_and_padding_gets_none(family, loss, assign):
    guesses, truth = one_stoma(family, [0.0, 1])
    best = 6 * 16 + 4
    guesses.boxes.data[0, best] = truth.boxes[0, 0]
    owner, weight = assign(guesses, truth)
    chosen = weight[0] > 0
    assert (weight[0].argmax(), weight.max().item()) == (best, pytest.approx(1, abs=0.01))
    assert chosen.sum() <= 10 and not owner[0, chosen].any()
    assert ((guesses.centres[chosen] > truth.boxes[0, 0, :2]) & (guesses.centres[chosen] < truth.boxes[0, 0, 2:])).all()


@pytest.mark.parametrize(("family", "loss", "assign"), FAMILIES)
@pytest.mark.parametrize(("classes", "taught"), [([0.0, 1], True), ([0.0, 0], False)])
def test_an_unknown_state_teaches_the_box_but_no_class(family, loss, assign, classes, taught):
    guesses, truth = one_stoma(family, classes)
    chosen, nowhere = assign(guesses, truth)[1] > 0, torch.zeros(1, len(guesses.centres), dtype=torch.bool)
    kinds, boxes = torch.autograd.grad(loss(guesses, truth, nowhere, "giou"), [guesses.classes, guesses.boxes])
    assert boxes[chosen].any() and kinds[chosen].any() == taught
    assert not kinds[~chosen].any()


@pytest.mark.parametrize(("states", "expected"), [(FOUR_STATES, [0, 0, 1, 0]), (TWO_STATES, [0, 1]), ((), [1])])
def test_boxes_and_classes_follow_their_stomata_into_a_view(data, states, expected):
    torch.manual_seed(0)
    examples = frame_examples(LabelledFrame(data / "leaf-0.jpg", (Label.named((270, 300, 330, 320), "mopen"),)), 1)
    tiles, outlines = (
        torch.tensor(array[:1]).repeat_interleave(16, 0) for array in (examples.tiles, examples.outlines)
    )
    tiles[..., :3], tiles[:, 300:320, 270:330, 2] = 0, 255
    pictures, truth, _ = views(tiles, outlines, 128, states)
    assert truth.present.sum() >= 8
    for picture, box, classes in zip(
        *(t[truth.present[:, 0]] for t in (pictures, truth.boxes, truth.classes)), strict=True
    ):
        red = (picture[0] - picture[2] > 0.3).nonzero().flip(1)
        assert [*red.amin(0).tolist(), *(red.amax(0) + 1).tolist()] == pytest.approx(box[0].tolist(), abs=1.5)
        assert classes[0].tolist() == expected


@pytest.mark.parametrize(
    "options",
    [
        ["--preset", "refined-giou", "--attention", "self", "--p2"],
        ["--preset", "yolov8", "--box-loss", "eiou", "--attention", "se"],
        ["--preset", "yolox"],
    ],
)
def test_a_preset_trains_exports_quantizes_and_runs_in_the_daemon(data, tmp_path, rig, options):
    out = tmp_path / "out"
    result = stomata("train", data, "--out", out, "--size", "n", "--side", 320, "--steps", 2, *options)
    assert "Learning from 3 frames, with 1 kept aside" in result.stderr and "mAP50 by state" in result.stdout
    assert broken_rules(out / "detector.onnx") == set()
    assert tuple(Detector(out / "detector.onnx", None, "cpu", None).states.values()) == FOUR_STATES
    rig.start(model={"path": str(out)})
    reading = rig.reading(1)
    assert (reading["model_hash"], reading["fault"]) == (Analyser(out).model_hash, None)


@pytest.mark.parametrize("family", ["yolov8", "yolox"])
def test_the_export_gives_the_boxes_that_were_trained(family):
    network, images = PaperDetector(Preset(family, "n"), 2).eval(), torch.rand(1, 3, 64, 96)
    (x, y, width, height, *_), boxes = network(images)[0], network.guess(images).boxes[0]
    torch.testing.assert_close(torch.stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2], 1), boxes)


def test_a_folder_with_another_training_is_not_overwritten(data, tmp_path):
    command = "train", data, "--out", tmp_path, "--preset", "yolov8", "--size", "n", "--side", 160, "--steps", 1
    assert stomata(*command).exit_code == 0
    before = (tmp_path / "detector.onnx").read_bytes()
    assert "other box_loss" in stomata(*command, "--box-loss", "giou").stderr
    assert "other labels" in stomata(*command, "--hold-out", 0).stderr
    assert (tmp_path / "detector.onnx").read_bytes() == before


def test_ablate_marks_each_variant_on_real_and_drawn_leaves(data, tmp_path, monkeypatch):
    monkeypatch.setattr(ablation, "VARIANTS", ablation.VARIANTS[6:7])
    monkeypatch.setattr(four_grades, "SEEDS", (range(1), range(1, 2)))
    result = stomata("ablate", data, "--out", tmp_path, "--steps", 1, "--side", 160, "--json")
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert [(row["leaves"], row["variant"], row["published"]) for row in rows] == [
        ("real", "GIoU", 0.935),
        ("drawn", "GIoU", 0.935),
    ]
    assert all(row["state_map50"] < 0.1 for row in rows)  # one step learns nothing
