"""The scale and the times that files hold."""

from datetime import datetime, timezone

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from agent.core.errors import StomataError
from agent.tables.sources import leaves, opened, seconds
from agent.vision.sequences import frames_in

PAGES = np.zeros((5, 32, 48), np.uint8)


def imagej(unit, x, y=None, **more):
    return {"imagej": True, "resolution": (x, y or x), "metadata": {"unit": unit, "axes": "TYX"} | more}


def ome(size=0.25, **more):
    return {"ome": True, "metadata": {"axes": "TYX", "PhysicalSizeX": size, "PhysicalSizeY": size} | more}


@pytest.mark.parametrize(
    ("saved", "um_per_px"),
    [
        (imagej("micron", 4), 0.25),
        (imagej("\\u00B5m", 4), 0.25),
        (imagej("mm", 4000), 0.25),
        (ome(), 0.25),
        (ome(250, PhysicalSizeXUnit="nm", PhysicalSizeYUnit="nm"), 0.25),
        ({"resolution": (9600, 9600), "resolutionunit": "INCH"}, None),
        (imagej("inch", 9600), None),
        (imagej("pixel", 1), None),
        (imagej("um", 4, 5), None),
        (ome(352.78), None),  # 72 DPI
        (ome(0), None),
        ({"description": "<?xml?><OME><broken></OME>", "metadata": None}, None),
    ],
)
def test_a_calibration_is_a_scale_and_a_dpi_tag_is_not(tmp_path, saved, um_per_px):
    tifffile.imwrite(tmp_path / "a.tif", PAGES, **saved)
    assert [frame.um_per_px for frame in frames_in(tmp_path)] == [um_per_px] * 5


@pytest.mark.parametrize(
    ("saved", "times"),
    [
        (imagej("um", 4, finterval=2, tunit="min"), [0, 120, 240, 360, 480]),
        (ome(TimeIncrement=30), [0, 30, 60, 90, 120]),
        (ome(Plane={"DeltaT": [5, 15, 30, 31, 65]}), [0, 10, 25, 26, 60]),
        (ome(TimeIncrement=30, axes="ZYX"), [None] * 5),
        (imagej("um", 4, finterval=0), [None] * 5),
    ],
)
def test_the_times_of_a_tiff(tmp_path, saved, times):
    tifffile.imwrite(tmp_path / "a.tif", PAGES, **saved)
    assert seconds(frames_in(tmp_path / "a.tif"), None) == times


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.avi", "FFV1"), ("a.mp4", "mp4v")])
def test_a_video_has_its_clock_unless_the_interval_is_given(tmp_path, name, codec):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter.fourcc(*codec), 4, (48, 32))
    for page in PAGES:
        writer.write(np.dstack([page] * 3))
    writer.release()
    assert seconds(frames_in(tmp_path), None) == [0, 0.25, 0.5, 0.75, 1]
    assert seconds(frames_in(tmp_path), 60) == [0, 60, 120, 180, 240]


def dated(path, date, subsecond=None, zone=None):
    exif = Image.Exif()
    tags = {36867: date, 37521: subsecond, 36881: zone}
    exif[34665] = {number: value for number, value in tags.items() if value}
    Image.fromarray(PAGES[0]).save(path, exif=exif.tobytes())


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_dates_hold_across_a_change_of_clocks_and_a_bad_file(tmp_path, suffix):
    dated(tmp_path / f"1.{suffix}", "2026:03:29 01:59:00", zone="+01:00")
    (tmp_path / f"2.{suffix}").write_text("junk")
    dated(tmp_path / f"3.{suffix}", "2026:03:29 03:01:00", "5", "+02:00")
    frames = frames_in(tmp_path)
    assert frames[0].taken_at == datetime(2026, 3, 29, 0, 59, tzinfo=timezone.utc)
    assert seconds(frames, None) == seconds(frames, 10) == [0, None, 120.5]


@pytest.mark.parametrize("date", ["2026:01:01 00:00:00", "0000:00:00 00:00:00", "    :  :     :  :  "])
def test_a_camera_without_a_clock_gives_no_times(tmp_path, date):
    for number in 1, 2:
        dated(tmp_path / f"{number}.jpg", date)
    assert (seconds(frames_in(tmp_path), None), seconds(frames_in(tmp_path), 10)) == ([None, None], [0, 10])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("exif", [b"junk, and more of it", b"II*\0", b"II*\0\x08\0\0\0\1\0i\x87\2\0\2\0\0\0x\0\0\0"])
def test_damaged_exif_costs_only_the_date(tmp_path, suffix, exif):
    Image.fromarray(PAGES[0]).save(tmp_path / f"a.{suffix}", exif=b"Exif\0\0" + exif)
    [frame] = frames_in(tmp_path)
    assert (frame.taken_at, frame.read().shape) == (None, (32, 48, 3))


def test_pictures_named_one_by_one_are_one_leaf(tmp_path):
    for number in 10, 9:
        dated(tmp_path / f"{number}.jpg", None)
    [(path, frames)] = leaves(opened(sorted(tmp_path.iterdir())))
    assert (path, [frame.stem for frame in frames]) == (tmp_path, ["9", "10"])


@pytest.mark.parametrize("array", [np.zeros(9), np.zeros((0, 9)), np.zeros((2, 9, 9, 9)), np.zeros((9, 9), bool)])
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(StomataError, match="no grey or RGB picture"):
        opened(array)
