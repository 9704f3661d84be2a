"""Picture files, as microscopes and phones save them."""

import warnings
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from agent.errors import StomataError

SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"}
MAX_PIXELS = 100_000_000


def find_images(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the pictures in and below the folders named. Hidden ones are left out."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        files = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and not file.is_dir())
        found += sorted(file for file in files if not any(part[0] == "." for part in file.relative_to(path).parts))
    return found


def read_image(path: Path) -> np.ndarray:
    """An upright 8-bit BGR frame."""
    try:
        _check_header(path)
        frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except UnidentifiedImageError:
        raise StomataError(f"{path}: not a JPEG, PNG, TIFF or BMP picture") from None
    except OSError as error:
        raise StomataError(f"{path}: {error.strerror or error}") from None
    if frame is None:
        raise StomataError(f"{path}: the picture is damaged or cut short")
    return _eight_bit(frame, path)


def encode_jpeg(frame: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def save_new_jpeg(frame: np.ndarray, folder: Path, stem: str) -> None:
    """Never overwrites: a name that is taken gets a number."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = (folder / (f"{stem}-{n}.jpg" if n > 1 else f"{stem}.jpg") for n in count(1))
        next(name for name in names if not name.exists()).write_bytes(encode_jpeg(frame))
    except OSError as error:
        raise StomataError(f"{error.filename or folder}: {error.strerror}") from None


def _check_header(path: Path) -> None:
    """Refuses a huge picture before any of it is decoded."""
    too_large = StomataError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=["JPEG", "PNG", "TIFF", "BMP"]) as header:
                if header.width * header.height > MAX_PIXELS:
                    raise too_large
    except Image.DecompressionBombError:
        raise too_large from None


def _eight_bit(frame: np.ndarray, path: Path) -> np.ndarray:
    if frame.dtype == np.uint8:
        return frame
    if frame.dtype != np.uint16:
        raise StomataError(f"{path}: its pixels are {frame.dtype}; save it with 8 or 16 bits per channel")
    # Cameras store 10, 12 or 14 bits in 16 without saying so. A few hot pixels must not decide.
    brightest = np.percentile(frame[::4, ::4], 99.9)
    white = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)
    return cv2.convertScaleAbs(frame, alpha=255 / white)
