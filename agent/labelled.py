"""Pictures labelled in a COCO file, and how finds are paired with their labels."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.errors import StomataError
from agent.findings import Box

IS_OPEN = {"closed": False, "open": True, "partially_open": True, "sopen": True, "mopen": True, "lopen": True}


@dataclass(frozen=True)
class Label:
    box: Box
    is_open: bool | None = None
    aperture_um: float | None = None
    doubtful: bool = False  # COCO's `iscrowd`: neither a stoma to find nor background


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    labels: tuple[Label, ...]
    exhaustive: bool = True  # false where stomata were left unboxed


def read_labels(file: Path, pictures: Path | None = None) -> list[LabelledFrame]:
    """Reads a COCO file whose pictures are in the folder `pictures`, or beside it."""
    try:
        coco = json.loads(file.read_bytes())
        labels = defaultdict(list)
        for annotation in coco["annotations"]:
            labels[annotation["image_id"]].append(_label(annotation))
        folder = pictures or file.parent
        return [
            LabelledFrame(folder / image["file_name"], tuple(labels[image["id"]]), image.get("exhaustive", True))
            for image in coco["images"]
        ]
    except OSError as error:
        raise StomataError(f"{file}: {error.strerror}") from None
    except KeyError as error:
        raise StomataError(f"{file}: not COCO labels: {error} is missing") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise StomataError(f"{file}: not COCO labels: {error}") from None


def match(boxes: Iterable[Box], labels: Sequence[Label], accepts: Callable[[Box, Box], bool]) -> list[Label | None]:
    """Gives each box in turn the free label that it overlaps most, of those that it `accepts`."""
    free, pairs = list(labels), []
    for box in boxes:
        best = max((label for label in free if accepts(box, label.box)), key=lambda a: iou(box, a.box), default=None)
        if best:
            free.remove(best)
        pairs.append(best)
    return pairs


def iou(a: Box, b: Box) -> float:
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared and shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def holds_centre(found: Box, labelled: Box) -> bool:
    """Whether both mark the same stoma, however loosely either was drawn."""
    x, y = (found[0] + found[2]) / 2, (found[1] + found[3]) / 2
    if not (labelled[0] <= x <= labelled[2] and labelled[1] <= y <= labelled[3]):
        return False
    lengths = [max(box[2] - box[0], box[3] - box[1]) for box in (found, labelled)]
    return max(lengths) <= 3 * min(lengths)


def _label(annotation: dict) -> Label:
    x, y, width, height = map(float, annotation["bbox"])
    if not (width > 0 and height > 0):
        raise ValueError(f"the box {annotation['bbox']} has no area")
    attributes = annotation.get("attributes", {})
    state = attributes.get("state")
    if state is not None and state not in IS_OPEN:
        raise ValueError(f"the state {state!r} is none of {', '.join(IS_OPEN)}")
    box = x, y, x + width, y + height
    return Label(box, IS_OPEN.get(state), attributes.get("aperture_um"), bool(annotation.get("iscrowd")))
