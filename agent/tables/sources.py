"""Turns the paths and arrays that a caller gives into frames, and says where and when each belongs."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from agent.core.errors import StomataError
from agent.vision.images import eight_bit
from agent.vision.picture_files import natural_order
from agent.vision.sequences import FileFrame, frames_in

Source = str | os.PathLike[str] | np.ndarray
ARRAYS = Path("arrays")  # stands for the file that they lack


def opened(sources: Source | Iterable[Source]) -> list[tuple[Path, list[FileFrame]]]:
    """Each path with its frames. All the arrays come last, as the pages of one file."""
    given = [sources] if isinstance(sources, str | os.PathLike | np.ndarray) else list(sources)
    paths = [Path(source) for source in given if not isinstance(source, np.ndarray)]
    pictures = [picture for source in given if isinstance(source, np.ndarray) for picture in _pictures(source)]
    pages = [
        FileFrame(ARRAYS, page, (picture.shape[1], picture.shape[0]), partial(_as_frame, picture))
        for page, picture in enumerate(pictures, 1)
    ]
    return [(path, frames_in(path)) for path in paths] + ([(ARRAYS, pages)] if pages else [])


def leaves(sources: Iterable[tuple[Path, list[FileFrame]]]) -> list[tuple[Path, list[FileFrame]]]:
    """Each source is one leaf, but pictures that are named one by one belong with the others of their folder."""
    whole, single = [], dict[Path, list[FileFrame]]()
    for path, frames in sources:
        if path.is_dir() or frames[0].page:
            whole.append((path, frames))
        else:
            single.setdefault(path.parent, []).extend(frames)
    return whole + [(path, sorted(each, key=lambda frame: natural_order(frame.path))) for path, each in single.items()]


def common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([absolute(path if path.is_dir() else path.parent) for path in paths]))


def absolute(path: Path) -> Path:
    """Without following links, since people sort pictures into treatments with those too."""
    return Path(os.path.normpath(path.absolute()))


def seconds(frames: Sequence[FileFrame], every_s: float | None) -> list[float | None]:
    """From the start. A video's clock yields to `every_s`, since it often tells only how fast to play it."""
    dates = [frame.taken_at for frame in frames if any(frame.size)]
    if len(set(dates)) > 1 and not (every_s and None in dates):
        zoned = all(date.tzinfo for date in dates if date)
        stamps = [
            frame.taken_at and (frame.taken_at if zoned else frame.taken_at.replace(tzinfo=None)) for frame in frames
        ]
        first = min(stamp for stamp in stamps if stamp)
        return [(stamp - first).total_seconds() if stamp else None for stamp in stamps]
    if every_s:
        return [round(number * every_s, 6) for number in range(len(frames))]
    clock = [frame.clock_s for frame in frames if frame.clock_s is not None]
    if clock and len({frame.path for frame in frames}) == 1 and all(a < b for a, b in pairwise(clock)):
        return [None if frame.clock_s is None else round(frame.clock_s - clock[0], 6) for frame in frames]
    return [None] * len(frames)


def _pictures(array: np.ndarray) -> list[np.ndarray]:
    def is_picture(shape: tuple[int, ...]) -> bool:
        return all(shape) and (len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4)))

    if array.dtype.kind in "uif" and is_picture(array.shape):
        return [array]
    if array.dtype.kind in "uif" and is_picture(array.shape[1:]):
        return list(array)
    raise StomataError(
        f"An array of {array.dtype} with shape {array.shape} is no grey or RGB picture, or series of them"
    )


def _as_frame(picture: np.ndarray) -> np.ndarray:
    channels = np.atleast_3d(picture)
    return np.ascontiguousarray(eight_bit(channels[..., [2, 1, 0] if channels.shape[2] > 1 else [0, 0, 0]]))
