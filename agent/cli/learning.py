"""What the commands that train share."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.teaching.labels import LabelledFrame

HOLD_OUT = 0.2

LabelledFolder = Annotated[Path, typer.Argument(metavar="FOLDER", help="Pictures with COCO, VOC or YOLO labels.")]
HoldOut = Annotated[
    float, typer.Option(min=0, max=0.9, metavar="SHARE", help="Of the leaves or frames, kept aside for evaluation.")
]
Rate = Annotated[float | None, typer.Option(min=1e-6, max=1, metavar="R", help="The highest training rate.")]
Side = Annotated[
    int | None,
    typer.Option(min=128, max=4096, metavar="PX", help="A paper's detector sees frames this long. [default: 640]"),
]


def ready_to_train(
    data: Path, hold_out: float, out: Path, boxes: Path | None = None
) -> tuple[list["LabelledFrame"], list["LabelledFrame"]]:
    """Frames to learn from and to evaluate on. Whatever would fail does so now, not after the training."""
    if not find_spec("torch"):
        raise StomataError("training needs PyTorch: install this package with its extra, `pip install '.[train]'`")
    from agent.teaching.label_import import read_folder
    from agent.training.reboxing import rebox
    from agent.training.splitting import split
    from agent.vision.picture_files import upright_size

    frames = rebox(read_folder(data), boxes, data) if boxes else read_folder(data)
    for frame in frames:
        upright_size(frame.path)
    training, held_out = split(frames, data, hold_out)
    if all(label.doubtful for frame in training for label in frame.labels):
        raise StomataError(f"{data}: the frames to learn from hold no boxes")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StomataError(f"Cannot make {out}: {error.strerror}") from None
    return training, held_out
