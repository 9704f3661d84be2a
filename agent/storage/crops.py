"""Sizes and crops of stored frames, by Pillow, since the daemon does not import OpenCV."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from agent.core.analysis import Box
from agent.core.errors import StomataError
from agent.core.memory import never_keep_frames

if TYPE_CHECKING:
    from PIL.Image import Image

CROP_SPAN = 1.6  # in stoma lengths
CROP_PX = 256

_one_at_a_time = ThreadPoolExecutor(1, "crops")  # a decoded frame takes tens of megabytes


def picture_size(picture: Path) -> tuple[int, int] | None:
    with suppress(StomataError), _opened(picture) as image:
        return image.size
    return None


def crop(picture: Path, box: Box) -> bytes:
    """A square JPEG around the box."""
    return _one_at_a_time.submit(_crop, picture, box).result()


def _crop(picture: Path, box: Box) -> bytes:
    from PIL.Image import Resampling

    never_keep_frames()
    with _opened(picture) as image:
        side = max(4, round(min(CROP_SPAN * max(box[2] - box[0], box[3] - box[1]), *image.size)))
        left, top = round((box[0] + box[2] - side) / 2), round((box[1] + box[3] - side) / 2)
        square = image.crop((left, top, left + side, top + side)).resize((CROP_PX, CROP_PX), Resampling.BICUBIC)
    square.save(jpeg := BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()


@contextmanager
def _opened(picture: Path) -> Iterator["Image"]:
    from PIL import Image

    try:
        with Image.open(picture, formats=["JPEG"]) as image:
            yield image
    except OSError as error:
        raise StomataError("That frame's picture cannot be read") from error
