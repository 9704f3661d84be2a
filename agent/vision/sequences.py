"""The frames of a picture, a multi-page TIFF, a video or a folder of these, each decoded when it is asked for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from agent.core.errors import StomataError
from agent.vision.images import eight_bit, read_pixels, white_level
from agent.vision.picture_files import FOREIGN, PICTURES, VIDEOS, Header, damaged, find_images, read_headers
from agent.vision.videos import VideoFile

PAGES_SAMPLED = 5


@dataclass(frozen=True, eq=False)
class FileFrame:
    path: Path
    page: int | None  # from 1, in a file that holds several frames
    size: tuple[int, int]  # (0, 0) in a file that cannot be opened
    read: Callable[[], np.ndarray]  # upright 8-bit BGR, or a StomataError; any thread may call it
    um_per_px: float | None = None
    taken_at: datetime | None = None
    clock_s: float | None = None  # among the frames of its file

    @property
    def name(self) -> str:
        return f"{self.path}, page {self.page}" if self.page else str(self.path)

    @property
    def stem(self) -> str:
        """For a file that is made from it."""
        stem = self.path.resolve().name if self.path.is_dir() else self.path.stem
        return f"{stem}-page-{self.page}" if self.page else stem


def frames_in(path: Path) -> list[FileFrame]:
    """In natural order of name. A bad file or an empty folder counts as one frame, whose `read` says what is wrong."""
    if not (files := find_images([path], PICTURES | FOREIGN | VIDEOS)):
        return [_unreadable(path, None, f"{path}: no picture or video files in this folder")]
    return [frame for file in files for frame in _frames_of(file)]


def _frames_of(file: Path) -> list[FileFrame]:
    try:
        return _video_frames(file) if file.suffix.lower() in VIDEOS else _pages(file, read_headers(file))
    except StomataError as error:
        return [_unreadable(file, None, str(error))]


def _pages(file: Path, headers: list[Header]) -> list[FileFrame]:
    def frame(page: int | None, header: Header, read: Callable[[], np.ndarray]) -> FileFrame:
        return FileFrame(file, page, header.size, read, header.um_per_px, header.taken_at, header.clock_s)

    if len(headers) == 1:
        return [frame(None, headers[0], lambda: eight_bit(read_pixels(file, headers[0])))]

    @cache
    def white() -> float:
        """One for the whole file, or a dark page would be stretched until it looked lit."""
        levels = []
        for index in set(np.linspace(0, len(headers) - 1, PAGES_SAMPLED, dtype=int)):
            with suppress(StomataError):
                levels.append(white_level(read_pixels(file, headers[index])))
        return max(levels, default=0)

    def read(page: int) -> np.ndarray:
        try:
            pixels = read_pixels(file, headers[page - 1])
        except StomataError as error:
            raise StomataError(f"{error} (page {page})") from None
        return pixels if pixels.dtype == np.uint8 else eight_bit(pixels, max(white(), white_level(pixels)))

    return [frame(page, header, partial(read, page)) for page, header in enumerate(headers, 1)]


def _video_frames(file: Path) -> list[FileFrame]:
    video = VideoFile(file)
    clock, whole = video.measure()
    count = len(clock)

    def read(page: int) -> np.ndarray:
        frame = video.read(page - 1)
        if page == count:  # a folder may hold hundreds, and each decoder has its buffers
            video.close()
        if frame is None:
            raise damaged(f"{file}, page {page}")
        return frame

    frames = [
        FileFrame(file, n if count > 1 else None, video.size, partial(read, n), clock_s=second)
        for n, second in enumerate(clock, 1)
    ]
    if not whole:
        frames.append(_unreadable(file, count + 1, f"{file}: the video is damaged or cut short after {count} frames"))
    return frames


def _unreadable(path: Path, page: int | None, problem: str) -> FileFrame:
    def refuse() -> NoReturn:
        raise StomataError(problem)

    return FileFrame(path, page, (0, 0), refuse)
