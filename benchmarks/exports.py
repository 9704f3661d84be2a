"""Holds our reading of real Ultralytics exports to Ultralytics' own, and quantizes each.

    python benchmarks/exports.py PICTURES

Ultralytics is AGPL and no dependency: install it in a scratch environment. The networks keep their random weights, with
their normalisation fitted to the pictures, so that their answers depend on the picture as a trained one's do.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from ultralytics import YOLO

from agent.teaching.matching import iou
from agent.training.quantization.detectors import quantize_detector
from agent.vision.detector import Detector
from agent.vision.finder import SUPPRESSION_IOU
from agent.vision.images import read_image
from agent.vision.picture_files import find_images

NAMES = {0: "Closed_Stomata", 1: "open"}
EXPORTS = [
    ("yolov5n", {}),
    ("yolov8n", {}),
    ("yolo11n", {}),
    ("yolov8n", {"dynamic": True}),
    ("yolov8n", {"imgsz": (480, 640), "opset": 12}),
    ("yolov8n", {"nms": True, "iou": SUPPRESSION_IOU}),
    ("yolov8n-seg", {}),
]
COMPARED = 30  # of each picture's best finds


def export(name: str, settings: dict, frames: list[np.ndarray], folder: Path) -> Path:
    torch.manual_seed(0)
    model = YOLO(f"{name}.yaml")
    network = model.model = type(model.model)(f"{name}.yaml", nc=len(NAMES), verbose=False)
    network.names, network.args, network.task = NAMES, model.overrides | {"imgsz": 640, "data": ""}, model.task
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network.train()(torch.tensor(np.stack([f[:640, :640] for f in frames])).permute(0, 3, 1, 2) / 255)
        for kind, box in zip(network.model[-1].cv3, network.model[-1].cv2, strict=True):
            kind[-1].bias.fill_(-1.5)
            box[-1].bias.copy_(torch.arange(64) % 16 / -2)
    network.pt_path = str(folder / f"{name}.pt")
    return Path(model.export(format="onnx", simplify=False, verbose=False, **settings))


def same(model: Path, frames: list[np.ndarray]) -> str:
    ours, theirs, matched, total = Detector(model, None, "cpu", None), YOLO(model), 0, 0
    for frame in frames:
        finds = ours.detect(frame, 0.25, across_classes=False)
        boxes = theirs(frame, iou=SUPPRESSION_IOU, rect=False, verbose=False)[0].boxes
        for *box, score, kind in boxes.data[(boxes.xywh[:, 2:] >= 1).all(1)][:COMPARED].tolist():
            total += 1
            matched += any(
                iou(box, found) > 0.98 and abs(score - sure) < 0.002 and state is ours.states[kind]
                for found, sure, state in zip(finds.boxes.tolist(), finds.scores, finds.states, strict=True)
            )
    return f"{matched} of {total}"


if __name__ == "__main__":
    pictures = find_images([Path(sys.argv[1])])[:3]
    frames, lines = list(map(read_image, pictures)), []
    for name, settings in EXPORTS:
        with tempfile.TemporaryDirectory() as scratch:
            model, int8 = export(name, settings, frames, Path(scratch)), Path(scratch, "int8.onnx")
            quantize_detector(model, int8, pictures)
            finds = len(Detector(int8, None, "cpu", None).detect(frames[0], 0.25).scores)
            lines.append(f"{name} {settings}: {same(model, frames)} finds are the same; INT8 runs, with {finds} finds")
    print(*lines, sep="\n")
