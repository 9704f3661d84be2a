import json

import cv2
import pytest
from typer.testing import CliRunner

from agent.cli import app
from agent.simulation.leaf import Leaf
from agent.teaching.label_export import write_coco
from agent.teaching.label_import import read_folder
from agent.teaching.labels import LabelledFrame
from agent.vision.analyser import Analyser
from tests.support.leaves import labelled


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """By a grower who counts narrow pores as closed."""
    folder, analyser, frames = tmp_path_factory.mktemp("labels"), Analyser(), []
    for seed in range(3):
        frame = Leaf(seed, (800, 608)).photograph(0.9)
        cv2.imwrite(str(path := folder / f"{seed}.jpg"), frame)
        stomata = analyser.analyse(frame).stomata
        marks = [labelled(stoma.box, None if stoma.openness is None else stoma.openness > 0.3) for stoma in stomata]
        frames.append(LabelledFrame(path, tuple(marks)))
    write_coco(frames, folder / "coco")
    return folder / "coco"


@pytest.fixture
def teach(rig, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(f'device_id = "a"\ndata_dir = "{rig.data_dir}"\n[[cameras]]\nid = "leaf-1"\nsource = "simulated"')
    return lambda *options: CliRunner().invoke(app, ["teach", "--config", str(config), *map(str, options)])


def test_teaching_with_and_without_the_daemon(teach, labels, rig, tmp_path):
    report = json.loads(teach("--labels", labels, "--json").stdout)
    assert report["kept"] and report["reading"]["after"] > report["reading"]["before"]
    assert report["checks"] == {}  # these pictures are not from any camera here

    taught = rig.start().reading(1)
    assert "earlier teaching stays" in teach("--labels", labels).stdout
    assert teach("--undo").exit_code == 0
    assert rig.next_reading()["model_hash"] == Analyser().model_hash != taught["model_hash"]
    assert "nothing to undo" in teach("--undo").stderr

    assert teach("--export", tmp_path / "out").exit_code == 0
    given, exported = ({frame.labels for frame in read_folder(folder)} for folder in (labels, tmp_path / "out"))
    assert given == exported
    assert "not empty" in teach("--export", tmp_path / "out").stderr
    assert teach("--undo-imports").exit_code == 0
    assert "no labels yet" in teach().stderr


def test_nothing_is_imported_from_a_folder_with_a_bad_picture(teach, labels, tmp_path):
    write_coco(read_folder(labels), tmp_path / "copy")
    (tmp_path / "copy/2.jpg").write_text("not a picture")
    assert "2.jpg" in teach("--labels", tmp_path / "copy").stderr
    assert "no labels yet" in teach().stderr


def test_a_lost_or_damaged_frame_is_named_and_the_others_are_used(teach, labels, rig, tmp_path):
    teach("--labels", labels)
    lost, damaged, _ = sorted((rig.data_dir / "teaching/frames").iterdir())
    lost.unlink()
    damaged.write_bytes(b"")
    report = json.loads(teach("--json").stdout)
    assert report["frames"] == 1 and f"missing or damaged: 2, such as {lost.name}" in report["summary"]
    assert "left-out.txt says why" in teach("--export", tmp_path / "out").stderr
    assert len(read_folder(tmp_path / "out")) == 1
