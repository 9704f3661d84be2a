import json
import os
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from agent.cli import app
from agent.teaching.label_export import write_coco
from agent.teaching.labels import LabelledFrame
from agent.vision.images import read_image
from tests.support.leaves import drawn
from tests.support.planes import focal_planes


def stomata(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines() if "--json" in arguments]


def save(path, frame):
    path.write_bytes(cv2.imencode(path.suffix.lower(), frame)[1].tobytes())
    return path


def test_every_way_of_saving_a_picture_gives_the_same_result(tmp_path):
    frame, _ = drawn()
    save(tmp_path / "plain.png", frame)
    save(tmp_path / "Blatt Nr. 1 (größer) [a].BMP", frame)
    save(tmp_path / os.fsdecode(b"latin-\xe9.tif"), frame)
    save(tmp_path / "sixteen.tiff", frame.astype(np.uint16) * 257)
    save(tmp_path / "twelve.png", np.round(frame * (4095 / 255)).astype(np.uint16))
    save(tmp_path / "alpha.png", cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA))
    exif = Image.Exif()
    exif[274] = 6
    for name in ("turned.png", "turned.tif"):
        Image.fromarray(np.rot90(frame)[..., ::-1]).save(tmp_path / name, exif=exif)
    (tmp_path / "._plain.png").write_text("what macOS leaves on a memory stick")
    result, rows = stomata("analyze", "--json", tmp_path)
    assert (result.exit_code, len(rows)) == (0, 8)
    assert rows[0]["status"] == "ok"
    assert [row["image"] for row in rows if row["stomata"] != rows[0]["stomata"]] == []
    assert stomata("analyze", tmp_path)[0].stdout.count("% open") == 8


def test_grey_and_turned_jpegs(tmp_path):
    frame, _ = drawn()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(frame[..., 1])).save(tmp_path / "grey.jpeg", exif=exif, quality=98)
    assert np.abs(read_image(tmp_path / "grey.jpeg") - frame[..., 1:2].astype(int)).mean() < 1


def huge_png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", 10_001, 10_000, 8, 0, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda _: b"", "not a JPEG, PNG, TIFF"),
        (lambda jpeg: jpeg[: len(jpeg) // 2], "cut short"),
        (lambda _: huge_png(), "limit of 100 megapixels"),
        (lambda _: cv2.imencode(".bmp", np.zeros((1, 2_000_000), np.uint8))[1].tobytes(), "cannot decode"),
    ],
    ids=["empty", "half", "huge", "long"],
)
def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path, content, cause):
    good = save(tmp_path / "good.jpg", drawn()[0])
    (tmp_path / "bad.jpg").write_bytes(content(good.read_bytes()))
    result, rows = stomata("analyze", "--json", tmp_path)
    assert (result.exit_code, [row["image"] for row in rows]) == (1, [str(good)])
    assert "bad.jpg: " in result.stderr
    assert cause in result.stderr


def test_missing_files_and_empty_folders_are_errors(tmp_path):
    result, _ = stomata("analyze", tmp_path, tmp_path / "gone.jpg")
    assert result.exit_code == 1
    assert "files in this folder" in result.stderr
    assert "gone.jpg: No such file" in result.stderr


def test_annotated_pictures_overwrite_nothing(tmp_path):
    original = save(tmp_path / "leaf.jpg", drawn()[0]).read_bytes()
    stomata("analyze", tmp_path, "--annotated", tmp_path)
    assert (tmp_path / "leaf.jpg").read_bytes() == original
    assert read_image(tmp_path / "leaf-2.jpg").shape == drawn()[0].shape


def test_each_folder_of_planes_gives_one_result_or_is_refused(tmp_path):
    planes = focal_planes(drawn()[0], 3, step_px=4)
    stacks = {
        "leaf.1": planes,
        "mixed": [*planes, drawn(3)[0]],
        "sizes": [*planes, planes[0][:400]],
        "many": [planes[0][:8, :8]] * 65,
    }
    for name, frames in stacks.items():
        (tmp_path / "in" / name).mkdir(parents=True)
        for number, frame in enumerate(frames):
            save(tmp_path / "in" / name / f"{number}.jpg", frame)
    result, [row] = stomata("analyze", "--json", "--stack", tmp_path / "in", "--annotated", tmp_path / "out")
    assert (result.exit_code, row["image"], row["status"]) == (1, str(tmp_path / "in/leaf.1"), "ok")
    singles = stomata("analyze", "--json", tmp_path / "in/leaf.1")[1]
    assert row["open"] + row["closed"] > max(single["open"] + single["closed"] for single in singles)
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["leaf.1.jpg"]
    many, mixed, sizes = result.stderr.splitlines()
    assert "limit of 64" in many
    assert "3.jpg" in mixed and "does not show the same field" in mixed
    assert "0.jpg is 800×608, 3.jpg is 800×400" in sizes


def test_a_picture_gives_the_same_result_alone_and_among_others(tmp_path):
    files = [save(tmp_path / f"{number}.png", drawn(2 + number % 2)[0]) for number in range(7)]
    alone = [stomata("analyze", "--json", file)[1][0]["stomata"] for file in files[:2]]
    rows = stomata("analyze", "--json", tmp_path)[1]
    assert [(row["image"], row["stomata"]) for row in rows] == [(str(f), alone[n % 2]) for n, f in enumerate(files)]


@pytest.mark.parametrize("stop", [lambda run: run.stdout.close(), lambda run: run.send_signal(signal.SIGINT)])
def test_a_closed_pipe_or_ctrl_c_ends_a_long_run_quietly(tmp_path, stop):
    save(tmp_path / "a.jpg", drawn()[0])
    command = [Path(sys.executable).with_name("stomata"), "analyze", *["a.jpg"] * 20_000]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        try:
            assert b"% open" in run.stdout.readline()
            stop(run)
            assert run.wait(30) != 0
            assert b"Traceback" not in run.stderr.read()
        finally:
            run.kill()


def test_evaluate_prints_figures_and_draws_curves(tmp_path):
    frame, labels = drawn()
    write_coco([LabelledFrame(save(tmp_path / "leaf.png", frame), labels)], tmp_path / "set")
    _, (row,) = stomata("evaluate", "--json", tmp_path / "set", "--plots", tmp_path / "plots")
    assert min(row["f1"], row["state_accuracy"]) > 0.85
    assert row["map50"] > row["map50_95"] > 0
    assert {file.stem for file in (tmp_path / "plots").iterdir()} == {"confusion", "confidence", "precision-recall"}
