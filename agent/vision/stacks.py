"""Stacks of focal planes, as folders of pictures or as the pages of one file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from agent.core.errors import StomataError
from agent.vision.depth import merge
from agent.vision.sequences import FileFrame

MOST_PLANES = 64


def stacked(planes: Iterable[FileFrame]) -> list[FileFrame]:
    """One merged frame for each file that has pages, and one for the other pictures of each folder."""
    stacks: dict[Path, list[FileFrame]] = {}
    for plane in {(plane.path, plane.page): plane for plane in planes}.values():
        alone = plane.page or plane.path.is_dir()
        stacks.setdefault(plane.path if alone else plane.path.parent, []).append(plane)
    return [replace(each[0], path=path, page=None, read=partial(_merged, path, each)) for path, each in stacks.items()]


def _merged(stack: Path, planes: Sequence[FileFrame]) -> np.ndarray:
    """Refuses pictures that are not planes of one field."""
    first = planes[0]
    if len(planes) > MOST_PLANES:
        raise StomataError(f"{stack}: {len(planes)} planes are more than the limit of {MOST_PLANES}")
    for plane in planes:
        if not any(plane.size):
            plane.read()  # which says why it cannot be opened
    if odd := next((plane for plane in planes if plane.size != first.size), None):
        sizes = ", ".join("{} is {}×{}".format(_short(plane), *plane.size) for plane in (first, odd))
        raise StomataError(f"{stack}: the planes differ in size: {sizes}")
    merged = merge(len(planes), lambda number: planes[number].read())
    if merged.strays:
        raise StomataError(
            f"{stack}: {_short(planes[min(merged.strays)])} does not show the same field as "
            f"{_short(planes[merged.sharpest])}; give each field's planes a folder or file of their own"
        )
    return merged.frame


def _short(plane: FileFrame) -> str:
    return f"page {plane.page}" if plane.page else plane.path.name
