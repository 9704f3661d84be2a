"""Writes labels, with copies of their pictures, for other tools."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from agent.core.analysis import Box
from agent.core.errors import StomataError
from agent.teaching.label_import import MEASURES
from agent.teaching.labels import LabelledFrame
from agent.vision.picture_files import free_name, upright_size

CLASSES = ("stoma", "closed", "open", "sopen", "mopen", "lopen")
LEFT_OUT = "left-out.txt"


def write_coco(frames: Sequence[LabelledFrame], folder: Path) -> int:
    """Keeps everything: `exhaustive` and `rejected` are extra keys of each image."""
    images: list[dict] = []
    annotations: list[dict] = []
    for number, frame in enumerate(_usable(frames, folder), 1):
        picture = _copy(frame.path, folder)
        width, height = upright_size(picture)
        extras = {"exhaustive": frame.exhaustive, "rejected": list(map(_sized, frame.rejected))}
        images.append({"id": number, "file_name": picture.name, "width": width, "height": height} | extras)
        for label in frame.labels:
            box = _sized(label.box)
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": CLASSES.index(label.name) + 1}
            attributes = {name: value for name in MEASURES if (value := getattr(label, name)) is not None}
            annotations.append(
                ids | {"bbox": box, "area": box[2] * box[3], "iscrowd": int(label.doubtful), "attributes": attributes}
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)]
    (folder / "labels.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return len(images)


def write_yolo(frames: Sequence[LabelledFrame], folder: Path) -> int:
    """YOLO takes whatever is not boxed for background, so partly labelled frames are left out."""
    frames = _usable(frames, folder, only_complete=True)
    (folder / "labels").mkdir(parents=True, exist_ok=True)
    (folder / "data.yaml").write_text(f"train: images\nval: images\nnames: {json.dumps(CLASSES)}\n")
    for frame in frames:
        picture = _copy(frame.path, folder / "images")
        width, height = upright_size(picture)
        rows = []
        for label in frame.labels:
            left, top, w, h = _sized(label.box)
            if not label.doubtful:
                fractions = (left + w / 2) / width, (top + h / 2) / height, w / width, h / height
                rows.append(" ".join([str(CLASSES.index(label.name)), *(f"{value:.6f}" for value in fractions)]) + "\n")
        (folder / "labels" / f"{picture.stem}.txt").write_text("".join(rows))
    return len(frames)


def _usable(frames: Sequence[LabelledFrame], folder: Path, only_complete: bool = False) -> list[LabelledFrame]:
    """Lists the others, each with its reason, in a file beside them."""
    usable, problems = [], []
    for frame in frames:
        try:
            if only_complete and not frame.exhaustive:
                raise StomataError(f"{frame.path}: not every stoma is boxed, which only COCO can say")
            upright_size(frame.path)
            usable.append(frame)
        except StomataError as error:
            problems.append(f"{error}\n")
    if problems and not usable:
        raise StomataError(f"No frame can be exported. {problems[0].strip()}")
    folder.mkdir(parents=True, exist_ok=True)
    if problems:
        (folder / LEFT_OUT).write_text("".join(problems), errors="replace")
    return usable


def _copy(picture: Path, folder: Path) -> Path:
    return Path(shutil.copyfile(picture, free_name(folder, picture.stem, picture.suffix)))


def _sized(box: Box) -> list[float]:
    return [round(value, 2) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1])]
