"""Writes a network's weights, and its float ONNX."""

import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

IR_VERSION = 8  # onnxruntime 1.23 reads nothing above 11


def write_onnx(
    name: str,
    network: nn.Module,
    sample: Tensor,
    folder: Path,
    feed: str,
    free_axes: dict[int, str],
    outputs: list[str],
    notes: dict[str, str] | None = None,
) -> Path:
    """Writes NAME.pt, and returns NAME.fp32.onnx."""
    file = folder / f"{name}.fp32.onnx"
    torch.save(network.state_dict(), folder / f"{name}.pt")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but only it writes opset 17 directly
        torch.onnx.export(
            network.eval(),
            (sample,),
            file,
            input_names=[feed],
            output_names=outputs,
            dynamic_axes={feed: free_axes},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(file)
    model.ir_version = IR_VERSION
    onnx.helper.set_model_props(model, notes or {})
    onnx.save(model, file)
    return file
