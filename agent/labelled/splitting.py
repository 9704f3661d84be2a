"""Sets frames aside for marking, so that nothing a model learns from is among them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agent.labelled.frames import LabelledFrame

MARKING_FOLDERS = re.compile(r"(val|valid|validation|test)\d*", re.IGNORECASE)
LEAF = re.compile(r"(?<![a-z])leaf[-_ ]?\d+", re.IGNORECASE)
# What Roboflow and augmenting scripts add to the name of a frame's copies.
COPY = re.compile(
    r"(_[a-z]{3,4})?\.rf\.\w+$|([-_ ](aug|augmented|[hv]?flip|rot|blur|bright|copy)[a-z]*[-_ ]?\d*)+$", re.I
)


def split(frames: Sequence[LabelledFrame], root: Path, share: float) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Frames to learn from, and frames to mark on. A leaf, or a frame and its copies, is never on both sides."""
    if not share:
        return list(frames), []
    held = [frame for frame in frames if any(map(MARKING_FOLDERS.fullmatch, _within(root, frame).parent.parts))]
    if 0 < len(held) < len(frames):  # split already, though often after the copies were made
        taken = {_origin(root, frame) for frame in held if LEAF.search(str(_within(root, frame))) or _is_copy(frame)}
        return [frame for frame in frames if frame not in held and _origin(root, frame) not in taken], held
    leaves = {_origin(root, frame) for frame in frames}
    origins = {frame.path: _origin(root, frame, by_leaf=len(leaves) > 1) for frame in frames}
    sources: dict[Path, dict[tuple[Path, str], None]] = defaultdict(dict)
    for origin in sorted(origins.values(), key=_counting_order):
        sources[origin[0]][origin] = None
    # The last of each folder rather than a random few, since neighbouring frames often overlap.
    taken = {
        origin
        for groups in sources.values()
        for origin in list(groups)[max(1, min(len(groups) - 1, round(len(groups) * (1 - share)))) :]
    }
    return [f for f in frames if origins[f.path] not in taken], [f for f in frames if origins[f.path] in taken]


def _origin(root: Path, frame: LabelledFrame, by_leaf: bool = True) -> tuple[Path, str]:
    """The source's folder, and the leaf within it, or else the frame before it was copied."""
    path = _within(root, frame)
    path = Path(*(part for part in path.parts if not (MARKING_FOLDERS.fullmatch(part) or part.lower() == "train")))
    if by_leaf and (leaf := LEAF.search(str(path))):
        before = Path(str(path)[: leaf.end()])
        return before.parent, before.name.lower()
    return path.parent, COPY.sub("", path.stem)


def _counting_order(origin: tuple[Path, str]) -> str:
    """Puts frame 9 before frame 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), origin[1])


def _is_copy(frame: LabelledFrame) -> bool:
    """Plain names such as 001.jpg may recur in each folder, and mean different frames."""
    return bool(COPY.search(frame.path.stem))


def _within(root: Path, frame: LabelledFrame) -> Path:
    return frame.path.relative_to(root) if frame.path.is_relative_to(root) else frame.path
