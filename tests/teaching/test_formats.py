import json

import pytest
from PIL import Image

from agent.core.errors import StomataError
from agent.teaching.label_export import write_coco, write_yolo
from agent.teaching.label_import import read_folder
from agent.teaching.labels import Label, LabelledFrame

LABELS = (Label((20, 10, 60, 50), "closed"), Label((100, 20, 150, 60), "mopen"))
VOC = "".join(
    f"<object><name>{name}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
    for name, (a, b, c, d) in (("Closed_Stomata", LABELS[0].box), ("mopen", LABELS[1].box))
)
YOLO = "1 0.2 0.3 0.2 0.4\n0 0.625 0.4 0.25 0.4\n\n"
COCO = {
    "images": [{"id": 0, "file_name": "leaf.jpg"}],
    "categories": [{"id": 0, "name": "my-project"}, {"id": 1, "name": "close"}, {"id": 2, "name": "MOpen"}],
    "annotations": [
        {"image_id": 0, "category_id": 1, "bbox": [20, 10, 40, 40]},
        {"image_id": 0, "category_id": 2, "bbox": [100, 20, 50, 40]},
    ],
}
EXPORTS = {
    "labelImg VOC": ("leaf.jpg", {"leaf.xml": f"<annotation>{VOC}</annotation>"}),
    "VOC folders": ("JPEGImages/leaf.jpg", {"Annotations/leaf.xml": f"<annotation>{VOC}</annotation>"}),
    "labelImg YOLO": ("leaf.jpg", {"leaf.txt": YOLO, "classes.txt": "mopen\nclose\n"}),
    "Roboflow YOLO": (
        "train/images/leaf.jpg",
        {"train/labels/leaf.txt": YOLO, "data.yaml": "names: ['mopen', 'close']"},
    ),
    "Roboflow outlines": (
        "train/leaf.jpg",
        {"train/leaf.txt": "1 .1 .3 .2 .1 .3 .3 .2 .5\n0 .625 .4 .25 .4", "train/_darknet.labels": "mopen\nclose"},
    ),
    "Ultralytics": (
        "images/val/leaf.jpg",
        {"labels/val/leaf.txt": YOLO, "data.yaml": "names:\n  0: mopen\n  1: close"},
    ),
    "Roboflow COCO": ("train/leaf.jpg", {"train/_annotations.coco.json": json.dumps(COCO)}),
    "CVAT COCO": ("images/leaf.jpg", {"annotations/instances_default.json": json.dumps(COCO)}),
    "CVAT COCO by subset": ("images/Train/leaf.jpg", {"annotations/instances_Train.json": json.dumps(COCO)}),
    "CVAT YOLO": ("obj_train_data/leaf.jpg", {"obj_train_data/leaf.txt": YOLO, "obj.names": "mopen\nclose"}),
    "CVAT VOC": (
        "JPEGImages/leaf.jpg",
        {"Annotations/leaf.xml": f"<annotation>{VOC}</annotation>", "labelmap.txt": "mopen:1,2,3::"},
    ),
}


def lay_out(folder, picture, files, saved=lambda text: text.encode()):
    for name in (picture, *files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (200, 100)).save(folder / picture)
    for name, text in files.items():
        (folder / name).write_bytes(saved(text))
    return folder / picture


def rounded(frame):
    return [([round(edge) for edge in label.box], label.name) for label in frame.labels]


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")], ids=["Unix", "Windows"]
)
@pytest.mark.parametrize("tool", EXPORTS)
def test_each_tools_export_reads_the_same(tmp_path, tool, saved):
    picture = lay_out(tmp_path, *EXPORTS[tool], saved)
    (frame,) = read_folder(tmp_path)
    assert (frame.path, rounded(frame)) == (picture, rounded(LabelledFrame(picture, LABELS)))


@pytest.mark.parametrize("write", [write_coco, write_yolo])
def test_exports_read_back_although_pictures_share_a_name(tmp_path, write):
    frames = [LabelledFrame(lay_out(tmp_path / str(n), "leaf.jpg", {}), LABELS[n:]) for n in (0, 1)]
    write(frames, tmp_path / "out")
    assert sorted(map(rounded, read_folder(tmp_path / "out"))) == sorted(map(rounded, frames))


def test_coco_keeps_what_was_not_labelled_and_what_was_rejected(tmp_path):
    write_coco([LabelledFrame(lay_out(tmp_path, "leaf.jpg", {}), (), False, ((1, 2, 30, 40),))], tmp_path / "out")
    (frame,) = read_folder(tmp_path / "out")
    assert (frame.exhaustive, frame.rejected) == (False, ((1, 2, 30, 40),))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no labelled pictures"),
        ({"leaf.txt": YOLO}, "need a classes.txt"),
        ({"leaf.txt": YOLO, "classes.txt": "open\nhair"}, "'hair' is unknown: rename it"),
        ({"leaf.txt": YOLO, "classes.txt": "open"}, "class 1 is not among"),
        ({"leaf.txt": "0 40 30 40 40", "classes.txt": "open"}, "not in fractions"),
        ({"leaf.xml": "<annotation>"}, "cannot be read as Pascal VOC"),
        ({"labels.json": "{}"}, "'categories' is missing"),
    ],
)
def test_bad_labels_name_their_cause(tmp_path, files, cause):
    lay_out(tmp_path, "leaf.jpg", files)
    with pytest.raises(StomataError, match=cause):
        read_folder(tmp_path)


def stating(width, height):
    return [
        {"labels.json": json.dumps(COCO | {"images": [COCO["images"][0] | {"width": width, "height": height}]})},
        {"leaf.xml": f"<annotation><size><width>{width}</width><height>{height}</height></size>{VOC}</annotation>"},
    ]


@pytest.mark.parametrize("files", stating(400, 201))
def test_labels_follow_a_picture_that_was_resized(tmp_path, files):
    lay_out(tmp_path, "leaf.jpg", files)
    assert rounded(*read_folder(tmp_path)) == [([10, 5, 30, 25], "closed"), ([50, 10, 75, 30], "mopen")]


@pytest.mark.parametrize("files", stating(100, 200) + stating(300, 100))
def test_labels_of_a_picture_that_was_turned_or_cropped_are_refused(tmp_path, files):
    lay_out(tmp_path, "leaf.jpg", files)
    with pytest.raises(StomataError, match="when it was labelled, and is now 200×100"):
        read_folder(tmp_path)


@pytest.mark.parametrize("files", stating(0, 0))
def test_with_no_size_stated_a_box_outside_the_picture_is_refused(tmp_path, files):
    Image.new("RGB", (100, 50)).save(lay_out(tmp_path, "leaf.jpg", files))
    with pytest.raises(StomataError, match="was the picture resized"):
        read_folder(tmp_path)


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("CVAT YOLO", {"obj_train_data/later.txt": ""}),
        ("CVAT VOC", {"Annotations/later.xml": "<annotation/>"}),
        (
            "CVAT COCO by subset",
            {
                "annotations/instances_Train.json": json.dumps(
                    COCO | {"images": [*COCO["images"], {"id": 1, "file_name": "later.jpg"}]}
                )
            },
        ),
    ],
)
def test_a_picture_that_nobody_has_labelled_is_not_one_without_stomata(tmp_path, tool, files):
    picture = lay_out(tmp_path, *EXPORTS[tool])
    lay_out(tmp_path, picture.with_name("later.jpg"), files)
    assert [frame.path for frame in read_folder(tmp_path)] == [picture]


def test_yolo_leaves_out_partly_labelled_frames_and_keeps_those_known_to_be_empty(tmp_path):
    partly, empty = (LabelledFrame(lay_out(tmp_path, f"{n}.jpg", {}), LABELS[:n], not n) for n in (1, 0))
    assert write_yolo([partly, empty], tmp_path / "out") == 1
    assert [(frame.path.name, frame.labels) for frame in read_folder(tmp_path / "out")] == [("0.jpg", ())]
    assert "1.jpg: not every stoma is boxed" in (tmp_path / "out/left-out.txt").read_text()
    with pytest.raises(StomataError, match="only COCO can say"):
        write_yolo([partly], tmp_path / "none")


def test_coco_keeps_measured_pores_and_a_width_follows_its_resized_picture(tmp_path):
    labels = (Label((20, 10, 60, 50), "mopen", 3.5, 8.0), Label((100, 20, 150, 60), "closed", None, 0.0))
    write_coco([LabelledFrame(lay_out(tmp_path, "leaf.jpg", {}), labels)], tmp_path / "out")
    assert read_folder(tmp_path / "out")[0].labels == labels
    Image.new("RGB", (100, 50)).save(tmp_path / "out/leaf.jpg")
    assert [(a.aperture_um, a.pore_width_px) for a in read_folder(tmp_path / "out")[0].labels] == [(3.5, 4), (None, 0)]
