"""`stomata train`"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from agent.errors import StomataError


def train(
    data: Annotated[Path, typer.Argument(metavar="FOLDER", help="Pictures with COCO, VOC or YOLO labels.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the model and its checkpoint.")] = Path("runs/model"),
    minutes: Annotated[float, typer.Option(min=0, help="How long to train. A GPU is used if there is one.")] = 20,
    start: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Start from this finder.pt and reader.pt. Several are averaged."),
    ] = None,
    boxes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="COCO boxes that replace their frames' own.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train, export and quantize a finder and a reader. Run it again to resume."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise StomataError(
            "training needs PyTorch and onnx: install this package with its extra, `pip install '.[train]'`"
        )
    from agent.training import recipe

    recipe.train(data, out, minutes, start or (), boxes, seed)
    print(f"Try it with: stomata analyze --model {out / 'finder.onnx'} PICTURES")
