"""Folders of pictures with a COCO `labels.json`."""

import json
from collections import defaultdict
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
