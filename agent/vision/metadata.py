"""What a picture file says of its scale and its time. Whatever is missing or makes no sense is None."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from math import isclose
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from PIL.Image import Image
    from tifffile import TiffFile

# No inches or centimetres: ImageJ writes those when it has only passed on a DPI tag.
MICROMETRES = {"nm": 0.001, "mm": 1000} | dict.fromkeys(("um", "µm", "μm", "\\u00b5m", "micron", "microns"), 1)
SECONDS = {"ms": 0.001, "msec": 0.001, "s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}
FINEST, COARSEST = 0.001, 20  # µm a pixel. Coarser shows no stoma, and is a DPI tag that a converter has dressed up
NONSENSE = ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError, struct.error


def exif_date(tags: Mapping[str, Any]) -> datetime | None:
    """When the shutter opened, by the camera's clock. Plain `DateTime` is only when the file was last saved."""
    date = None
    with suppress(*NONSENSE):
        date = datetime.fromisoformat(tags["DateTimeOriginal"].strip("\0 ").replace(":", "-", 2))
        with suppress(*NONSENSE):
            date += timedelta(seconds=float("0." + tags["SubsecTimeOriginal"].strip("\0 ")))
        date = datetime.fromisoformat(date.isoformat() + tags["OffsetTimeOriginal"].strip("\0 "))
    return date


def picture_date(picture: "Image") -> datetime | None:
    from PIL.ExifTags import IFD, TAGS

    with suppress(*NONSENSE):
        if "exif" in picture.info:  # or Pillow would decode a whole PNG to look for it
            return exif_date({TAGS.get(tag, ""): value for tag, value in picture.getexif().get_ifd(IFD.Exif).items()})
    return None


def tiff_scale(tiff: "TiffFile") -> float | None:
    """Micrometres a pixel, if the pixels are square and the same all through the file."""
    with suppress(*NONSENSE):
        if tiff.is_ome:
            sizes = [
                float(pixels.attrib[side]) * MICROMETRES[pixels.get(f"{side}Unit", "µm")]
                for pixels in _ome_pixels(tiff)
                for side in ("PhysicalSizeX", "PhysicalSizeY")
            ]
        else:
            unit = MICROMETRES[(tiff.imagej_metadata or {})["unit"].lower()]
            resolutions = (tiff.pages.first.tags[side].value for side in ("XResolution", "YResolution"))
            sizes = [unit * length / pixels for pixels, length in resolutions]
        if FINEST <= sizes[0] <= COARSEST and all(isclose(size, sizes[0], rel_tol=0.005) for size in sizes):
            return float(f"{sizes[0]:.6g}")
    return None


def tiff_clock(tiff: "TiffFile", pages: int) -> list[float] | None:
    """The second of each page, if each is a moment of its own."""
    with suppress(*NONSENSE):
        if tiff.is_ome:
            [pixels] = _ome_pixels(tiff)
            moments = int(pixels.attrib["SizeT"])
            planes = sorted(pixels.iterfind("{*}Plane[@DeltaT]"), key=lambda plane: int(plane.attrib["TheT"]))
            if len(planes) == moments == pages:
                return [float(plane.attrib["DeltaT"]) * SECONDS[plane.get("DeltaTUnit", "s")] for plane in planes]
            interval = float(pixels.attrib["TimeIncrement"]) * SECONDS[pixels.get("TimeIncrementUnit", "s")]
        else:
            stated = tiff.imagej_metadata or {}
            moments = stated.get("frames", stated.get("slices", 0))
            interval = float(stated["finterval"]) * SECONDS[stated.get("tunit", "sec")]
        if moments == pages:
            return [page * interval for page in range(pages)]
    return None


def _ome_pixels(tiff: "TiffFile") -> list["Element"]:
    from xml.etree.ElementTree import fromstring

    return fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")
