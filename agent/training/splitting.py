"""Sets frames aside for evaluation, so that nothing a model learns from is among them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agent.teaching.labels import LabelledFrame

MARKING_FOLDER = re.compile(r"(val|valid|validation|test)\d*", re.IGNORECASE)
LEAF = re.compile(r"(?<![a-z])leaf[-_ ]?\d+", re.IGNORECASE)
# What Roboflow and augmenting scripts add to the name of a frame's copies.
COPY = re.compile(
    r"(_[a-z]{3,4})?\.rf\.\w+$|([-_ ](aug|[hv]?flip|rot|blur|bright|copy)[a-z]*[-_ ]?\d*)+$", re.IGNORECASE
)

Origin = tuple[Path, str]  # a source's folder, and a leaf or a frame within it


def split(frames: Sequence[LabelledFrame], root: Path, share: float) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Frames to learn from, and frames to evaluate on. A leaf, or a frame and its copies, is never on both sides."""
    if not share:
        return list(frames), []
    paths = [frame.path.relative_to(root) if frame.path.is_relative_to(root) else frame.path for frame in frames]
    held = {path for path in paths if any(map(MARKING_FOLDER.fullmatch, path.parent.parts))}
    if 0 < len(held) < len(paths):  # split already, though often after the copies were made
        unfit = held | _leaked(paths, held)
    else:
        unfit = held = _last_of_each_source(paths, share)
    named = list(zip(frames, paths, strict=True))
    return [frame for frame, path in named if path not in unfit], [frame for frame, path in named if path in held]


def _leaked(paths: list[Path], held: set[Path]) -> set[Path]:
    """Plain names such as 001.jpg may recur in each part and mean different frames, so alone they prove nothing."""
    telling = {_origin(path) for path in paths if LEAF.search(str(path)) or COPY.search(path.stem)}
    taken = telling & set(map(_origin, held))
    return {path for path in paths if _origin(path) in taken}


def _last_of_each_source(paths: list[Path], share: float) -> set[Path]:
    """Rather than a random few, since neighbouring frames often overlap."""
    by_leaf = len(set(map(_origin, paths))) > 1
    origins = {path: _origin(path, by_leaf) for path in paths}
    sources = defaultdict(list)
    for origin in sorted(set(origins.values()), key=_counting_order):
        sources[origin[0]].append(origin)
    taken: set[Origin] = set()
    for source in sources.values():
        taken.update(source[max(1, min(len(source) - 1, round(len(source) * (1 - share)))) :])
    return {path for path in paths if origins[path] in taken}


def _origin(path: Path, by_leaf: bool = True) -> Origin:
    path = Path(*(part for part in path.parts if not (MARKING_FOLDER.fullmatch(part) or part.lower() == "train")))
    if by_leaf and (leaf := LEAF.search(str(path))):
        named = Path(str(path)[: leaf.end()])
        return named.parent, named.name.lower()
    return path.parent, COPY.sub("", path.stem)


def _counting_order(origin: Origin) -> tuple[str, str]:
    """Puts frame 9 before frame 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), origin[1]), origin[1]
