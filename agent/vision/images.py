"""Decodes pictures as microscopes and phones save them, and resizes and encodes them."""

from pathlib import Path

import cv2
import numpy as np

from agent.core.errors import StomataError
from agent.vision.picture_files import free_name, upright_size


def read_image(path: Path) -> np.ndarray:
    """An upright 8-bit BGR frame."""
    upright_size(path)  # refuses a huge picture before any of it is decoded
    try:
        frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise StomataError(f"{path}: {error.strerror}") from None
    except cv2.error as error:
        raise StomataError(f"{path}: OpenCV cannot decode it: {error.err}") from None
    if frame is None:
        raise StomataError(f"{path}: the picture is damaged or cut short")
    return _eight_bit(frame, path)


def encode_jpeg(frame: np.ndarray, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode_jpeg(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def save_new_jpeg(jpeg: bytes, folder: Path, stem: str) -> None:
    try:
        free_name(folder, stem, ".jpg").write_bytes(jpeg)
    except OSError as error:
        raise StomataError(f"{error.filename or folder}: {error.strerror}") from None


def resize(picture: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Halving and then interpolating is several times faster than averaging areas, and as free of moiré."""
    while picture.shape[1] >= 1.75 * columns and picture.shape[0] >= 1.75 * rows:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, (columns, rows))


def _eight_bit(frame: np.ndarray, path: Path) -> np.ndarray:
    if frame.dtype == np.uint8:
        return frame
    if frame.dtype != np.uint16:
        raise StomataError(f"{path}: its pixels are {frame.dtype}; save it with 8 or 16 bits per channel")
    # Cameras store 10, 12 or 14 bits in 16 without saying so. A few hot pixels must not decide.
    brightest = np.percentile(frame[::4, ::4], 99.9)
    white = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)
    return cv2.convertScaleAbs(frame, alpha=255 / white)
