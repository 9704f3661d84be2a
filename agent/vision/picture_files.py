"""Picture files, without decoding them."""

import re
import struct
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from agent.core.analysis import ANNOTATED
from agent.core.errors import StomataError
from agent.vision.metadata import exif_date, picture_date, tiff_clock, tiff_scale


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


TIFFS = _suffixes("tif tiff btf")
PICTURES = TIFFS | _suffixes("jpg jpeg jpe jfif png bmp webp jp2 pgm ppm pnm")
VIDEOS = _suffixes("3gp avi flv gif h264 m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts ogv webm wmv")
# Those of phones, raw sensors and microscope makers. We cannot read them, and must say so rather than pass over them.
FOREIGN = _suffixes(
    "avif heic heif jxl psd tga exr arw cr2 cr3 dng nef orf raf raw rw2 "
    "czi dcm ims lif lsm nd2 ndpi oib oir svs vsi zvi"
)
KINDS = "JPEG, PNG, TIFF, BMP, WebP, JPEG 2000 or PNM"
MAX_PIXELS = 100_000_000
EXIF_ORIENTATION, QUARTER_TURNS = 274, (5, 6, 7, 8)
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True)
class Header:
    """What a file says of one picture in it."""

    format: str
    stored_size: tuple[int, int]
    orientation: int = 1  # as in EXIF
    index: int = 0  # among all that a TIFF holds, thumbnails included
    um_per_px: float | None = None
    taken_at: datetime | None = None
    clock_s: float | None = None  # among the pages of its file

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.stored_size
        return (height, width) if self.orientation in QUARTER_TURNS else (width, height)


def find_images(paths: Iterable[Path], suffixes: Collection[str] = PICTURES | FOREIGN) -> list[Path]:
    """The files named, and the pictures in and below the folders named, but for hidden ones and annotated copies."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        files = (file for file in path.rglob("*") if file.suffix.lower() in suffixes and not file.is_dir())
        shown = (file for file in files if not any(part[0] == "." for part in file.relative_to(path).parts))
        found += sorted((file for file in shown if not _is_annotated_copy(file)), key=natural_order)
    return found


def read_headers(path: Path) -> list[Header]:
    """One for each page. Refuses what is no picture, or too large a one."""
    try:
        with path.open("rb") as file:
            is_tiff = file.read(4) in TIFF_SIGNATURES
        if path.suffix.lower() in FOREIGN:  # raw files pass for TIFFs, and would give their thumbnails
            raise StomataError(f"{path}: {path.suffix[1:].upper()} files cannot be read; export it as TIFF or JPEG")
        headers = _tiff_headers(path) if is_tiff else [_header(path)]
    except (OSError, ValueError) as error:
        raise StomataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if any(header.size[0] * header.size[1] > MAX_PIXELS for header in headers):
        raise too_large(path)
    return headers


def upright_size(path: Path) -> tuple[int, int]:
    """Width and height."""
    return read_headers(path)[0].size


def too_large(path: Path) -> StomataError:
    return StomataError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def damaged(name: Path | str) -> StomataError:
    return StomataError(f"{name}: the picture is damaged or cut short")


def free_name(folder: Path, stem: str, suffix: str) -> Path:
    """A name for a new picture that overwrites nothing, and shares its stem with no other picture."""
    folder.mkdir(parents=True, exist_ok=True)
    stems = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    free = next(s for s in stems if not any((folder / (s + end)).exists() for end in PICTURES | {suffix}))
    return folder / (free + suffix)


def natural_order(path: Path) -> tuple[list[list[str | int]], Path]:
    """Puts leaf-2 before leaf-10."""
    names = (re.split("([0-9]+)", name.casefold()) for name in path.with_suffix("").parts)
    return [[int(piece) if n % 2 else piece for n, piece in enumerate(pieces)] for pieces in names], path


def _is_annotated_copy(file: Path) -> bool:
    return file.name.endswith(ANNOTATED) and file.with_name(file.name.removesuffix(ANNOTATED) + ".jpg").exists()


def _header(path: Path) -> Header:
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=["JPEG", "PNG", "BMP", "PPM", "WEBP", "JPEG2000"]) as picture:
                date = picture_date(picture)
                if picture.format in ("JPEG", "MPO"):
                    return Header("JPEG", picture.size, picture.getexif().get(EXIF_ORIENTATION, 1), taken_at=date)
                if getattr(picture, "is_animated", False):
                    raise StomataError(f"{path}: an animation cannot be read; export it as a video or a TIFF")
                return Header(str(picture.format), picture.size, taken_at=date)
    except Image.DecompressionBombError:
        raise too_large(path) from None
    except UnidentifiedImageError:
        raise StomataError(f"{path}: not a {KINDS} picture") from None


def _tiff_headers(path: Path) -> list[Header]:
    """Pillow does not open every kind of pixel that a laboratory saves."""
    import tifffile

    tifffile.logger().disabled = True
    try:
        with tifffile.TiffFile(path) as tiff:
            pages = [page.aspage() for page in tiff.pages]
            # The last page of a whole file points at no other.
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            whole = tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)
            promised = (tiff.imagej_metadata or {}).get("images", 0)
            scale = tiff_scale(tiff)
            headers = [
                Header(
                    "TIFF",
                    (page.imagewidth, page.imagelength),
                    page.tags.valueof(EXIF_ORIENTATION, 1),
                    index,
                    scale,
                    exif_date(page.tags.valueof("ExifTag", {})),
                )
                for index, page in enumerate(pages)
                if not (page.is_reduced or page.is_mask) or len(pages) == 1
            ]
            if clock := tiff_clock(tiff, len(headers)):
                headers = [replace(header, clock_s=second) for header, second in zip(headers, clock, strict=True)]
    except (tifffile.TiffFileError, struct.error, LookupError, TypeError):
        raise damaged(path) from None
    if not (headers and whole):
        raise damaged(path)
    if promised > len(pages):
        raise StomataError(f"{path}: it lists {len(pages)} of its {promised} pages; save it as an image sequence")
    return headers
