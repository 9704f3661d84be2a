"""`stomata quantize`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.pictures import Classes, listed
from agent.core.errors import StomataError


def quantize(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A YOLO export in ONNX.")],
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Typical pictures, or folders of them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: MODEL.int8.onnx]")] = None,
    classes: Classes = None,
) -> None:
    """Turn a YOLO export into INT8, and keep the result only if it still agrees with the original."""
    from agent.training.quantization.checked import quantize_checked
    from agent.vision.picture_files import find_images

    out = out or model.with_name(f"{model.stem}.int8.onnx")
    if os.path.lexists(out):
        raise StomataError(f"{out} exists already; give another --out")
    if not (pictures := find_images(paths)):
        raise StomataError("There are no JPEG, PNG, TIFF or BMP files in those folders")
    result = quantize_checked(model, out, pictures, listed(classes))
    print(f"Wrote {typer.format_filename(out)}")
    print(f"On this CPU a frame takes {result.int8_ms:.0f} ms, against {result.float_ms:.0f} ms before.")
    print(result.verdict)
