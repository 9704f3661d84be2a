"""Decodes pictures as microscopes and phones save them, and resizes and encodes them."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from agent.core.errors import StomataError
from agent.vision.picture_files import Header, damaged, free_name, read_headers

# libjpeg's words for lost data, which it paints over. Its "extraneous bytes" are padding, and harmless.
JPEG_DAMAGE = re.compile("premature end|instead of RST|bad huffman|bad arithmetic", re.IGNORECASE)
# For each EXIF orientation: whether to transpose, and then how to flip.
TURNS = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}
DRAWN_WHITE = 0xFF00  # scale bars and captions are drawn at full scale, however few bits the sensor has


def read_image(path: Path) -> np.ndarray:
    """An upright 8-bit BGR frame."""
    first, *more = read_headers(path)  # refuses a huge picture before any of it is decoded
    if more:
        raise StomataError(f"{path}: it has {1 + len(more)} pages, and a single picture is needed here")
    return eight_bit(read_pixels(path, first))


def read_pixels(path: Path, header: Header) -> np.ndarray:
    """Upright BGR, in as many bits as the file has."""
    try:
        if header.format == "JPEG":
            frame = _upright(intact_jpeg(path.read_bytes()), header.orientation)
        elif header.format == "TIFF":
            frame = _tiff_page(path, header.index)
        else:
            frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise StomataError(f"{path}: {error.strerror}") from None
    except cv2.error as error:
        raise StomataError(f"{path}: OpenCV cannot decode it: {error.err}") from None
    if frame is None:
        raise damaged(path)
    return frame


def intact_jpeg(jpeg: bytes) -> np.ndarray | None:
    """None if a part of it was lost. Most decoders return a picture even then."""
    try:
        return simplejpeg.decode_jpeg(jpeg, "BGR", strict=True)
    except ValueError as complaint:
        if JPEG_DAMAGE.search(str(complaint)):
            return None
    from PIL import Image

    try:  # it is padded, or of a rare kind such as CMYK
        return cv2.cvtColor(
            np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB")), cv2.COLOR_RGB2BGR
        )
    except OSError:
        return None


def white_level(pixels: np.ndarray) -> float:
    """Cameras store 10, 12 or 14 bits in 16 without saying so, and floats end at 1 or where their source did."""
    if pixels.dtype == np.uint8:
        return 255
    sample = np.nan_to_num(pixels[::4, ::4], posinf=0)
    if (seen := sample[(sample < DRAWN_WHITE) | (sample > 0xFFFF)]).size < sample.size / 2:
        return 0xFFFF
    brightest = np.percentile(seen, 99.5)  # a few hot pixels must not decide
    if pixels.dtype.kind == "f" and brightest < 2:
        return 1
    return next((2**bits - 1 for bits in (8, 10, 12, 14, 16) if brightest < 2**bits), float(brightest))


def eight_bit(pixels: np.ndarray, white: float | None = None) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    alpha = 255 / (white or white_level(pixels))
    if pixels.dtype != np.uint16:
        pixels = np.fmax(pixels, 0, dtype=np.float32).clip(max=255 / alpha)
    return cv2.convertScaleAbs(pixels, alpha=alpha)


@contextmanager
def plain_name(path: Path) -> Iterator[str]:
    """A name that is safe to give OpenCV, which crashes on one that is not UTF-8 and takes `%d` for a pattern."""
    with path.open("rb") as file:
        yield f"/dev/fd/{file.fileno()}"


def encode_jpeg(frame: np.ndarray, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode_jpeg(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def save_new(content: bytes, folder: Path, stem: str, suffix: str) -> Path:
    """Overwrites nothing."""
    try:
        (path := free_name(folder, stem, suffix)).write_bytes(content)
    except OSError as error:
        raise StomataError(f"{error.filename or folder}: {error.strerror}") from None
    return path


def resize(picture: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Halving and then interpolating is several times faster than averaging areas, and as free of moiré."""
    while picture.shape[1] >= 1.75 * columns and picture.shape[0] >= 1.75 * rows:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, (columns, rows))


def _upright(frame: np.ndarray | None, orientation: int) -> np.ndarray | None:
    if frame is None:
        return None
    transposed, flip = TURNS.get(orientation, (False, None))
    frame = cv2.transpose(frame) if transposed else frame
    return frame if flip is None else cv2.flip(frame, flip)


def _tiff_page(path: Path, index: int) -> np.ndarray | None:
    """OpenCV fails when it is asked to give colour to a page of floats."""
    with plain_name(path) as name:
        _, pages = cv2.imreadmulti(name, index, 1, flags=cv2.IMREAD_UNCHANGED)
    if not pages:
        return None
    return np.dstack([pages[0]] * 3) if pages[0].ndim == 2 else np.ascontiguousarray(pages[0][..., :3])
