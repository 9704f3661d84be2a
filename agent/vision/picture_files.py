"""Picture files, without decoding them."""

import warnings
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from agent.core.errors import StomataError

SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"}
MAX_PIXELS = 100_000_000
EXIF_ORIENTATION, QUARTER_TURNS = 274, (5, 6, 7, 8)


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


def upright_size(path: Path) -> tuple[int, int]:
    """Width and height, from the header. Refuses what is no picture, or too large a one."""
    from PIL import Image, UnidentifiedImageError

    too_large = StomataError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=["JPEG", "PNG", "TIFF", "BMP"]) as header:
                width, height = header.size
                turned = header.format in ("JPEG", "MPO") and header.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise StomataError(f"{path}: not a JPEG, PNG, TIFF or BMP picture") from None
    except (OSError, ValueError) as error:
        raise StomataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if width * height > MAX_PIXELS:
        raise too_large
    return (height, width) if turned else (width, height)


def free_name(folder: Path, stem: str, suffix: str) -> Path:
    """A name for a new picture that overwrites nothing, and shares its stem with no other picture."""
    folder.mkdir(parents=True, exist_ok=True)
    stems = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    free = next(s for s in stems if not any((folder / (s + end)).exists() for end in SUFFIXES | {suffix}))
    return folder / (free + suffix)
