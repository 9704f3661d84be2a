"""What makes one paper's detector differ from another. Plain values, so that the command line needs no PyTorch."""

from dataclasses import dataclass
from typing import Literal

Size = Literal["n", "s", "m"]
BoxLoss = Literal["giou", "diou", "eiou", "ciou"]
Attention = Literal["none", "se", "self"]


@dataclass(frozen=True)
class Preset:
    family: Literal["yolov8", "yolox"] = "yolov8"
    size: Size = "s"
    box_loss: BoxLoss = "ciou"
    attention: Attention = "none"
    p2: bool = False  # a fourth head, at stride 4
    side: int = 640  # frames are scaled to this length
    rate: float = 0.01
    momentum: float = 0.8
    weight_decay: float = 0.0005
    batch: int = 8


PRESETS = {
    "refined-giou": Preset(box_loss="giou"),
    "yolov8": Preset(),
    "yolox": Preset(family="yolox", rate=0.001, momentum=0.9, batch=4),
}
