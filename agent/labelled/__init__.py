"""Pictures with labelled stomata, in the formats that labelling tools save."""

from agent.labelled.frames import FOUR_STATES, TWO_STATES, Label, LabelledFrame, states_of
from agent.labelled.matching import holds_centre, iou, match
from agent.labelled.reading import read_folder, read_labels
from agent.labelled.reboxing import rebox
from agent.labelled.splitting import split
from agent.labelled.writing import write_coco, write_yolo

__all__ = [
    "FOUR_STATES",
    "TWO_STATES",
    "Label",
    "LabelledFrame",
    "holds_centre",
    "iou",
    "match",
    "read_folder",
    "read_labels",
    "rebox",
    "split",
    "states_of",
    "write_coco",
    "write_yolo",
]
