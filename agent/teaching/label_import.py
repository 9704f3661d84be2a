"""Reads COCO, Pascal VOC and YOLO labels."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from agent.core.analysis import Box
from agent.core.errors import StomataError
from agent.teaching.labels import Label, LabelledFrame
from agent.vision.picture_files import find_images, upright_size

COCO_FILES = ("labels.json", "*.coco.json", "instances*.json", "annotations.json")
CLASS_FILES = ("classes.txt", "obj.names", "_darknet.labels", "data.yaml", "dataset.yaml")


def read_folder(folder: Path) -> list[LabelledFrame]:
    """Every labelled picture in and below a folder. Pictures with no label file are left out."""
    if not folder.is_dir():
        raise StomataError(f"{folder}: no such folder")
    files = sorted(file for name in COCO_FILES for file in folder.rglob(name) if file.name[0] != ".")
    frames = {frame.path: frame for file in files for frame in read_labels(file)}
    for picture in find_images([folder]):
        if picture not in frames and (labels := _voc(picture)) is not None:
            frames[picture] = LabelledFrame(picture, labels)
        if picture not in frames and (labels := _yolo(picture)) is not None:
            frames[picture] = LabelledFrame(picture, labels)
    if not frames:
        raise StomataError(
            f"{folder}: no labelled pictures: expected a COCO labels.json, or a VOC .xml or YOLO .txt for each"
        )
    return list(frames.values())


def read_labels(file: Path, pictures: Path | None = None) -> list[LabelledFrame]:
    """Reads a COCO file whose pictures are in the folder `pictures`, beside it, or in a neighbouring `images`."""
    with _explained(file, "COCO"):
        coco = json.loads(file.read_bytes())
        names = {category["id"]: category["name"] for category in coco["categories"]}
        labels = defaultdict(list)
        for annotation in coco["annotations"]:
            attributes = annotation.get("attributes") or {}
            label = Label.named(
                _corners(*annotation["bbox"]), attributes.get("state") or names[annotation["category_id"]]
            )
            verdict = "doubtful" if annotation.get("iscrowd") else label.verdict
            labels[annotation["image_id"]].append(Label(label.box, verdict, attributes.get("aperture_um")))
        folders = [pictures] if pictures else [file.parent, file.parent / "images", file.parent.parent / "images"]
        frames = []
        for image in coco["images"]:
            places = [folder / image["file_name"].replace("\\", "/") for folder in folders]
            path = next(filter(Path.exists, places), places[0])
            rejected = tuple(_corners(*box) for box in image.get("rejected", ()))
            frames.append(LabelledFrame(path, tuple(labels[image["id"]]), image.get("exhaustive", True), rejected))
        return frames


def _voc(picture: Path) -> tuple[Label, ...] | None:
    if not (file := _label_file(picture, ".xml", {"JPEGImages": "Annotations", "images": "annotations"})):
        return None
    with _explained(file, "Pascal VOC"):
        labels = []
        for item in ElementTree.parse(file).iter("object"):
            left, top, right, bottom = (
                float(item.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            labels.append(Label.named((left, top, right, bottom), item.findtext("name", "")))
        return tuple(labels)


def _yolo(picture: Path) -> tuple[Label, ...] | None:
    if not (file := _label_file(picture, ".txt", {"images": "labels"})):
        return None
    names, (width, height) = _class_names(file), upright_size(picture)
    with _explained(file, "YOLO"):
        labels = []
        for row in filter(None, map(str.split, file.read_text("utf-8-sig").splitlines())):
            number, *place = map(float, row)
            x, y, w, h = _round_outline(place) if len(place) >= 6 and len(place) % 2 == 0 else place
            if number not in range(len(names)):
                raise ValueError(f"class {row[0]} is not among the {len(names)} named ones")
            if max(x, y, w, h) > 1.01:
                raise ValueError(f"{' '.join(row)} is not in fractions of the picture")
            labels.append(
                Label.named(
                    _corners((x - w / 2) * width, (y - h / 2) * height, w * width, h * height), names[int(number)]
                )
            )
        return tuple(labels)


def _round_outline(points: list[float]) -> list[float]:
    """Roboflow saves a stoma that was outlined, rather than boxed, as a polygon."""
    left, top, right, bottom = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]


def _label_file(picture: Path, suffix: str, parallel: dict[str, str]) -> Path | None:
    """Beside the picture, or at the same place in a parallel folder."""
    places, parts = [picture], picture.absolute().parts
    places += [Path(*parts[:n], parallel[part], *parts[n + 1 :]) for n, part in enumerate(parts) if part in parallel][
        -1:
    ]
    return next(filter(Path.is_file, (place.with_suffix(suffix) for place in places)), None)


def _class_names(labels: Path) -> list[str]:
    candidates = (folder / name for folder in labels.absolute().parents[:3] for name in CLASS_FILES)
    if not (file := next(filter(Path.is_file, candidates), None)):
        raise StomataError(f"{labels}: its class numbers need a classes.txt or data.yaml that names them")
    with _explained(file, "YOLO"):
        text = file.read_text("utf-8-sig")
        if file.suffix != ".yaml":
            return text.strip().splitlines()
        import yaml

        try:
            names = yaml.safe_load(text)["names"]
        except yaml.YAMLError as error:
            raise ValueError(error) from None
        return [str(names[number]) for number in range(len(names))]


def _corners(left: float, top: float, width: float, height: float) -> Box:
    return float(left), float(top), float(left) + float(width), float(top) + float(height)


@contextmanager
def _explained(file: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StomataError(f"{file}: {error.strerror}") from None
    except KeyError as error:
        raise StomataError(f"{file}: cannot be read as {kind} labels: {error} is missing") from None
    except (ValueError, TypeError, AttributeError, ElementTree.ParseError) as error:
        raise StomataError(f"{file}: cannot be read as {kind} labels: {error}") from None
