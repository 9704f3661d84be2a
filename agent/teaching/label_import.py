"""Reads COCO, Pascal VOC and YOLO labels."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from agent.core.analysis import Box
from agent.core.errors import StomataError
from agent.teaching.labels import Label, LabelledFrame
from agent.vision.picture_files import find_images, upright_size

COCO_FILES = ("labels.json", "*.coco.json", "instances*.json", "annotations.json")
CLASS_FILES = ("classes.txt", "obj.names", "_darknet.labels", "data.yaml", "dataset.yaml")
CVAT_FILES = ("obj.names", "labelmap.txt")
MEASURES = ("aperture_um", "pore_width_px")  # among a COCO annotation's attributes, in the order that a label has them
SAME_SHAPE = 0.01  # resizing rounds each side to whole pixels


def read_folder(folder: Path) -> list[LabelledFrame]:
    """Every labelled picture in and below a folder. Those that nobody has labelled are left out."""
    if not folder.is_dir():
        raise StomataError(f"{folder}: no such folder")
    files = sorted(file for name in COCO_FILES for file in folder.rglob(name) if file.name[0] != ".")
    frames = {frame.path: frame for file in files for frame in read_labels(file)}
    # CVAT writes an empty label file for every picture that nobody has looked at.
    from_cvat = any(file for name in CVAT_FILES for file in folder.rglob(name))
    for picture in find_images([folder]):
        frame = None if picture in frames else _voc(picture) or _yolo(picture)
        if frame and (frame.labels or not from_cvat):
            frames[picture] = frame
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
            labels[annotation["image_id"]].append(Label(label.box, verdict, *map(attributes.get, MEASURES)))
        beside, above, subset = file.parent, file.parent.parent, file.stem.removeprefix("instances_")
        folders = [pictures] if pictures else [beside, beside / "images", above / "images" / subset, above / "images"]
        frames = []
        for image in coco["images"]:
            if not labels[image["id"]] and "exhaustive" not in image:  # tools list unlabelled pictures too
                continue
            places = [folder / image["file_name"].replace("\\", "/") for folder in folders]
            path = next(filter(Path.exists, places), places[0])
            rejected = tuple(_corners(*box) for box in image.get("rejected", ()))
            frame = LabelledFrame(path, tuple(labels[image["id"]]), image.get("exhaustive", True), rejected)
            frames.append(_fitted(frame, float(image.get("width") or 0), float(image.get("height") or 0)))
        return frames


def _fitted(frame: LabelledFrame, stated_width: float, stated_height: float) -> LabelledFrame:
    """Follows a picture that was resized after it was labelled. One that was cropped or turned cannot be followed."""
    if not frame.path.exists():  # whoever needs it will say so
        return frame
    width, height = upright_size(frame.path)
    if stated_width and stated_height and (stated_width, stated_height) != (width, height):
        across, down = width / stated_width, height / stated_height
        if abs(across / down - 1) > SAME_SHAPE:
            raise ValueError(
                f"{frame.path.name} was {stated_width:g}×{stated_height:g} when it was labelled, and is now "
                f"{width}×{height}; use the picture that was labelled"
            )

        def scaled(box: Box) -> Box:
            return box[0] * across, box[1] * down, box[2] * across, box[3] * down

        labels = tuple(
            replace(a, box=scaled(a.box), pore_width_px=a.pore_width_px and a.pore_width_px * min(across, down))
            for a in frame.labels
        )
        frame = replace(frame, labels=labels, rejected=tuple(map(scaled, frame.rejected)))
    if any(label.box[0] >= width or label.box[1] >= height for label in frame.labels):
        raise ValueError(f"a box lies outside {frame.path.name}, which is {width}×{height}; was the picture resized?")
    return frame


def _voc(picture: Path) -> LabelledFrame | None:
    if not (file := _label_file(picture, ".xml", {"JPEGImages": "Annotations", "images": "annotations"})):
        return None
    with _explained(file, "Pascal VOC"):
        labels, voc = [], ElementTree.parse(file)
        for item in voc.iter("object"):
            left, top, right, bottom = (
                float(item.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            labels.append(Label.named((left, top, right, bottom), item.findtext("name", "")))
        stated = (float(voc.findtext(f"size/{side}") or 0) for side in ("width", "height"))
        return _fitted(LabelledFrame(picture, tuple(labels)), *stated)


def _yolo(picture: Path) -> LabelledFrame | None:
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
        return LabelledFrame(picture, tuple(labels))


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
