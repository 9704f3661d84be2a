"""Files as cameras and laboratories really deliver them."""

import json
import os

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from typer.testing import CliRunner

from agent.cli import app
from agent.core.errors import StomataError
from agent.vision.images import encode_jpeg, read_image
from agent.vision.sequences import frames_in
from tests.support.leaves import drawn
from tests.support.planes import focal_planes


@pytest.fixture(scope="module")
def leaf():
    return drawn()[0]


def lose_a_packet(jpeg):
    return jpeg[: len(jpeg) // 3] + jpeg[len(jpeg) // 3 + 3000 :]


def outcomes(path):
    """Each frame's mean level, or its error."""
    for frame in frames_in(path):
        try:
            yield frame.read().mean()
        except StomataError as error:
            yield str(error)


def film(path, codec, frames=12):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 5, (320, 240))
    texture = np.random.default_rng(0).integers(-8, 9, (240, 320, 1))
    for number in range(frames):
        writer.write((texture + [20 + 15 * number] * 3).astype(np.uint8))
    writer.release()
    return [20 + 15 * number for number in range(frames)]


@pytest.mark.parametrize("restarts", [0, 8])
@pytest.mark.parametrize("spoil", [lose_a_packet, lambda jpeg: jpeg[: len(jpeg) // 2] + b"\xff\xd9"])
def test_a_jpeg_with_lost_data_is_refused_though_it_ends_properly(tmp_path, leaf, spoil, restarts):
    jpeg = cv2.imencode(".jpg", leaf, [cv2.IMWRITE_JPEG_RST_INTERVAL, restarts])[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(spoil(jpeg))
    with pytest.raises(StomataError, match=r"a\.jpg: the picture is damaged"):
        read_image(tmp_path / "a.jpg")


def test_padding_changes_nothing_and_prints_nothing(tmp_path, leaf, capfd):
    jpeg = encode_jpeg(leaf)
    (tmp_path / "clean.jpg").write_bytes(jpeg)
    (tmp_path / "padded.jpg").write_bytes(jpeg[:-2] + bytes(37) + jpeg[-2:])
    assert np.array_equal(read_image(tmp_path / "padded.jpg"), read_image(tmp_path / "clean.jpg"))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_as_it_says(tmp_path, leaf, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(leaf[:40, :64, ::-1]).save(tmp_path / "a.jpg", exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")))[..., ::-1]
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a.tif", exif=exif)
    [frame] = frames_in(tmp_path / f"a.{suffix}")
    assert np.array_equal(frame.read(), upright)
    assert frame.size == upright.shape[1::-1]


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(
    ("kind", "white"), [("f4", 1), ("f4", 255), ("f8", 1), ("f4", 4095), ("i2", 4095), ("i4", 65535), ("u2", 1023)]
)
def test_every_kind_of_tiff_pixel_gives_the_same_frame(tmp_path, leaf, kind, white, grey):
    pixels = (leaf[..., 1] if grey else leaf[..., ::-1]) * (white / 255)
    tifffile.imwrite(tmp_path / "a.tif", pixels.astype(kind), photometric="minisblack" if grey else "rgb")
    assert np.abs(read_image(tmp_path / "a.tif") - (leaf[..., 1:2] if grey else leaf).astype(int)).max() <= 1


def test_a_white_scale_bar_does_not_darken_twelve_bit_data(tmp_path, leaf):
    pixels = np.round(leaf * (4095 / 255)).astype(np.uint16)
    pixels[-30:, -300:] = 65535
    cv2.imwrite(str(tmp_path / "a.tif"), pixels)
    assert np.array_equal(read_image(tmp_path / "a.tif")[:-30], leaf[:-30])


def test_each_page_is_a_frame_a_dark_one_stays_dark_and_a_thumbnail_is_none(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(np.zeros((8, 8), np.uint8), subfiletype=1)
        for level in (160, 3200, 1600):
            tiff.write(np.full((32, 48), level, np.uint16))
    assert [(frame.page, frame.size) for frame in frames_in(tmp_path)] == [(page, (48, 32)) for page in (1, 2, 3)]
    assert list(outcomes(tmp_path)) == [10, 199, 100]
    with pytest.raises(StomataError, match="it has 3 pages"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("imagej", [False, True])
def test_a_tiff_that_is_cut_short_does_not_pass_for_a_shorter_one(tmp_path, leaf, share, imagej):
    file, pages = tmp_path / "a.tif", [leaf[:64, :64, 0]] * 3
    tifffile.imwrite(file, np.array(pages), imagej=True) if imagej else cv2.imwritemulti(str(file), pages)
    os.truncate(file, round(share * file.stat().st_size))
    assert "damaged or cut short" in list(outcomes(file))[-1]


def test_a_folder_is_in_natural_order_and_nothing_in_it_is_passed_over(tmp_path):
    for level, name in enumerate(["leaf 1.webp", "leaf 2.pgm", "Leaf 3.gif", "leaf 10.jp2"], 1):
        Image.new("L", (64, 64), 40 * level).save(tmp_path / name)
    for name in ("leaf 11.HEIC", "leaf 12.mp4", "notes.txt"):
        (tmp_path / name).write_text("something")
    *levels, phone, video = outcomes(tmp_path)
    assert levels == pytest.approx([40, 80, 120, 160], abs=2)
    assert "HEIC files cannot be read" in phone
    assert "leaf 12.mp4: not a readable video" in video


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".avi", "MJPG"), (".mp4", "mp4v"), (".mkv", "FFV1"), (".mjpeg", "MJPG")]
)
def test_the_frames_of_a_video_come_in_any_order(tmp_path, suffix, codec):
    levels = film(tmp_path / f"a{suffix}", codec)
    frames = frames_in((tmp_path / f"a{suffix}").rename(tmp_path / os.fsdecode(b"100%d \xe9" + suffix.encode())))
    order = [0, 2, 1, 11, 10, 0, 5, 5]
    assert [frame.page for frame in frames] == list(range(1, 13))
    assert [frames[n].read().mean() for n in order] == pytest.approx([levels[n] for n in order], abs=5)


def test_a_damaged_frame_of_a_video_is_named_and_the_others_are_read(tmp_path, leaf):
    jpeg = encode_jpeg(leaf)
    (tmp_path / "a.mjpeg").write_bytes(jpeg + lose_a_packet(jpeg) + jpeg)
    first, second, third = outcomes(tmp_path)
    assert first == third == pytest.approx(leaf.mean(), abs=1)
    assert "a.mjpeg, page 2: the picture is damaged" in second


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.mkv", "FFV1")])
def test_a_video_that_is_cut_short_says_so(tmp_path, name, codec):
    film(tmp_path / name, codec)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size // 2)
    first, *_, last = outcomes(tmp_path)
    assert first == pytest.approx(20, abs=5)
    assert "cut short after" in last


def test_analyze_reports_each_page_or_merges_them(tmp_path, leaf):
    cv2.imwritemulti(str(tmp_path / "a.tif"), focal_planes(leaf, 3, step_px=4))

    def rows(*options):
        result = CliRunner().invoke(app, ["analyze", "--json", str(tmp_path), *options], catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()]

    pages, [merged] = rows(), rows("--stack")
    assert [row["page"] for row in pages] == [1, 2, 3]
    assert (merged["image"], merged["page"]) == (str(tmp_path / "a.tif"), None)
    assert merged["open"] + merged["closed"] > max(row["open"] + row["closed"] for row in pages)
