"""Folders of focal planes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from agent.core.errors import StomataError
from agent.vision.depth import merge
from agent.vision.images import read_image
from agent.vision.picture_files import upright_size

MOST_PLANES = 64


def by_folder(pictures: Iterable[Path]) -> dict[Path, list[Path]]:
    stacks: dict[Path, list[Path]] = {}
    for picture in dict.fromkeys(pictures):
        stacks.setdefault(picture.parent, []).append(picture)
    return stacks


def read_stack(planes: Sequence[Path]) -> np.ndarray:
    """The merged frame. Refuses pictures that are not planes of one field."""
    first = planes[0]
    if len(planes) > MOST_PLANES:
        raise StomataError(f"{first.parent}: {len(planes)} planes are more than the limit of {MOST_PLANES}")
    sizes = {plane: "{}×{}".format(*upright_size(plane)) for plane in planes}
    if odd := next((plane for plane in planes if sizes[plane] != sizes[first]), None):
        raise StomataError(
            f"{first.parent}: the planes differ in size: {first.name} is {sizes[first]}, {odd.name} is {sizes[odd]}"
        )
    merged = merge(len(planes), lambda number: read_image(planes[number]))
    if merged.strays:
        raise StomataError(
            f"{first.parent}: {planes[min(merged.strays)].name} does not show the same field as "
            f"{planes[merged.sharpest].name}; give each field's planes a folder of their own"
        )
    return merged.frame
