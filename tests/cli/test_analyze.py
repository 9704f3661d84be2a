import json
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from agent.cli import app
from agent.images import read_image
from agent.labelled import LabelledFrame, write_coco
from tests.support.leaves import drawn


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
        (lambda _: b"", "not a JPEG, PNG, TIFF or BMP"),
        (lambda jpeg: jpeg[: len(jpeg) // 2], "cut short"),
        (lambda _: huge_png(), "limit of 100 megapixels"),
    ],
    ids=["empty", "half", "huge"],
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


def test_evaluate_prints_figures_and_draws_curves(tmp_path):
    frame, labels = drawn()
    write_coco([LabelledFrame(save(tmp_path / "leaf.png", frame), labels)], tmp_path / "set")
    _, (row,) = stomata("evaluate", "--json", tmp_path / "set", "--plots", tmp_path / "plots")
    assert min(row["f1"], row["state_accuracy"]) > 0.85
    assert row["map50"] > row["map50_95"] > 0
    assert {file.stem for file in (tmp_path / "plots").iterdir()} == {"confusion", "confidence", "precision-recall"}
