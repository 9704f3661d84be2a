"""Writes a network as float ONNX, and as INT8 ONNX that both TensorRT and onnxruntime's CPU kernels run in integers."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

INTERFACES = {
    "finder": ("frames", {2: "rows", 3: "columns"}, ["logits", "reach", "features"]),
    "reader": ("crops", {0: "count"}, ["openness", "blur", "features"]),
}
INTEGER_OPS = {"Conv", "LeakyRelu", "Add", "Concat", "Resize"}  # MaxPool is quicker in float
FLOAT_PARTS = ("/normalise", "/last", "/score/", "/box/")
IR_VERSION = 8  # onnxruntime 1.23 reads nothing above 11


def export(name: str, network: nn.Module, samples: list[Tensor], folder: Path) -> None:
    """Writes NAME.pt, NAME.fp32.onnx and NAME.onnx. `samples` are typical inputs, which set the INT8 ranges."""
    float_file, integer_file = folder / f"{name}.fp32.onnx", folder / f"{name}.onnx"
    torch.save(network.state_dict(), folder / f"{name}.pt")
    feed, axes, outputs = INTERFACES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but only it writes opset 17 directly
        torch.onnx.export(
            network.eval(),
            (samples[0],),
            float_file,
            input_names=[feed],
            output_names=outputs,
            dynamic_axes={feed: axes},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(float_file)
    model.ir_version = IR_VERSION
    onnx.save(model, float_file)
    with _silence():
        quantization.quantize_static(
            float_file,
            integer_file,
            _Samples({feed: sample.contiguous().numpy()} for sample in samples),
            nodes_to_quantize=[node.name for node in model.graph.node if _runs_in_integers(node)],
            per_channel=True,
            reduce_range=True,  # full-range weights saturate on x86 without VNNI
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={
                "ActivationSymmetric": True,
                "CalibTensorRangeSymmetric": True,
                "CalibPercentile": 99.995,
                "QuantizeBias": False,
                "AddQDQPairToWeight": True,
                "DedicatedQDQPair": True,
            },
        )


@contextmanager
def _silence() -> Iterator[None]:
    """The quantizer prints its statistics, and recommends optimisations that TensorRT's rules forbid."""
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _runs_in_integers(node: onnx.NodeProto) -> bool:
    return node.op_type in INTEGER_OPS and not node.name.startswith(FLOAT_PARTS) and node.output[0] != "reach"


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[dict[str, np.ndarray]]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)
