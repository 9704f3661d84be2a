import subprocess
import sys

import cv2
import pytest
import torch
from typer.testing import CliRunner

from agent.cli import app
from agent.teaching.label_export import write_yolo
from agent.teaching.labels import LabelledFrame
from agent.training.examples import Field
from agent.training.pair import finder_loss
from agent.training.pair.drawn import DrawnLeaves
from agent.training.pair.networks import Finder, Reader
from agent.vision.analyser import Analyser
from agent.vision.networks import SHIPPED, Networks
from agent.vision.selftest import check_agreement
from tests.support.leaves import drawn
from tests.support.tensorrt_rules import broken_rules


def test_training_needs_none_of_the_daemons_libraries():
    program = "import sys, agent.training.pair.recipe, agent.training.papers.ablation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "sqlalchemy", "paho", "apscheduler", "alembic"} & set(loaded)


def test_boxes_follow_their_stomata_through_augmentation(monkeypatch):
    monkeypatch.setattr(finder_loss, "_restyle", lambda frames, _: frames)
    torch.manual_seed(0)
    examples = next(iter(DrawnLeaves(0, None)))
    tiles, outlines = torch.zeros(16, 640, 640, 4, dtype=torch.uint8), torch.zeros(16, *examples.outlines.shape[1:])
    tiles[:, 300:320, 270:330] = 255
    outlines[:, 0, [Field.X, Field.Y, Field.LENGTH, Field.WIDTH]] = torch.tensor([300.0, 310, 60, 20])
    frames, boxes, _ = finder_loss.views(tiles, outlines)
    whole = [(f[0], box) for f, box in zip(frames, boxes[:, 0], strict=True) if box.min() > 10 and box.max() < 245]
    assert len(whole) >= 5
    for frame, box in whole:
        centre = (frame > 128).nonzero().float().mean(0).flip(0) - 1.5
        assert centre.tolist() == pytest.approx(((box[:2] + box[2:]) / 2).tolist(), abs=1)


@pytest.mark.parametrize(
    ("name", "network", "shape"), [("finder", Finder, (1, 228, 324)), ("reader", Reader, (3, 56, 56))]
)
def test_the_shipped_weights_are_those_of_the_shipped_onnx(name, network, shape):
    network = network().eval()
    network.load_state_dict(torch.load(SHIPPED / f"{name}.pt"))
    picture = torch.tensor(drawn()[0][: shape[1], : shape[2], : shape[0]]).float().permute(2, 0, 1)[None]
    with torch.no_grad():
        ours = network(picture)[-1].flatten()
    theirs = torch.tensor(getattr(Networks.load(None, "cpu", None), name).run(picture.numpy())[-1]).flatten()
    assert torch.corrcoef(torch.stack([ours, theirs]))[0, 1] > 0.98


def test_train_starts_from_the_shipped_model_resumes_and_writes_one_that_runs(tmp_path):
    frame, labels = drawn()
    cv2.imwrite(str(tmp_path / "leaf.png"), frame)
    write_yolo([LabelledFrame(tmp_path / "leaf.png", labels)], tmp_path / "data")
    out = tmp_path / "out"
    for steps in (2, 3):
        arguments = ["train", tmp_path / "data", "--out", out, "--steps", steps]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert f"and {steps} steps" in result.stderr
    assert broken_rules(out / "finder.onnx") == broken_rules(out / "reader.onnx") == set()
    assert broken_rules(out / "finder.fp32.onnx") == {"not quantized"}
    check_agreement(Networks.load(out, "cpu", None), Networks.load(out / "finder.fp32.onnx", "cpu", None))
    assert Analyser(out).analyse(frame).open_ratio == pytest.approx(0.5, abs=0.15)
