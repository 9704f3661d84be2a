"""Turns float ONNX into INT8 that both TensorRT and onnxruntime's CPU kernels run in integers."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnx

from agent.vision.sessions import PROVIDERS, session_options

INTEGER_OPS = {"Conv", "LeakyRelu", "Add", "Concat", "Resize"}  # MaxPool is quicker in float


def quantize(model: onnx.ModelProto, target: Path, nodes: list[str], samples: Sequence[np.ndarray]) -> None:
    """`samples` are typical inputs, which set the ranges."""
    from onnxruntime import quantization

    feeds = [{model.graph.input[0].name: sample} for sample in samples]
    ranges = {name: [{"rmin": -bound, "rmax": bound}] for name, bound in _bounds(model, nodes, feeds).items()}
    first = iter(feeds[:1])

    class Sample(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(first, None)

    with _silence():
        quantization.quantize_static(
            model,
            target,
            Sample(),
            nodes_to_quantize=nodes,
            per_channel=True,
            reduce_range=True,  # full-range weights saturate on x86 without VNNI
            extra_options={
                "ActivationSymmetric": True,
                "TensorQuantOverrides": ranges,
                "QuantizeBias": False,
                "AddQDQPairToWeight": True,
                "DedicatedQDQPair": True,
            },
        )
    onnx.save(_floor_scales(_join_in_one_scale(onnx.load(target))), target)


def _bounds(model: onnx.ModelProto, nodes: list[str], feeds: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """How large each tensor of these nodes gets, less outliers, which would leave few levels for the rest.

    onnxruntime's own percentiles are slower, and fail on a tensor that hardly varies.
    """
    import onnxruntime

    probe = copy.deepcopy(model)
    touched = {name for node in model.graph.node if node.name in nodes for name in (*node.input, *node.output)}
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name in touched]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString(), session_options("cpu"), [PROVIDERS["cpu"]])
    largest = defaultdict(list)
    for feed in feeds:
        for name, tensor in zip(names, session.run(names, feed), strict=True):
            if tensor.dtype == np.float32 and tensor.size:
                largest[name].append(np.quantile(np.abs(tensor), 0.99998, method="higher"))
    return {name: np.array(np.quantile(seen, 0.8), np.float32) for name, seen in largest.items()}


def _join_in_one_scale(model: onnx.ModelProto) -> onnx.ModelProto:
    """Gives what enters a Concat the scale that it leaves in, which makes it a plain copy and rounds only once."""
    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}
    scales = {node.input[0]: node.input[1] for node in graph.node if node.op_type == "QuantizeLinear"}
    readers = Counter(name for node in graph.node for name in node.input)
    for node in graph.node:
        if node.op_type == "Concat" and node.output[0] in scales:
            for name in node.input:
                if readers[name] == 1 and name in makers and makers[name].op_type == "DequantizeLinear":
                    makers[name].input[1] = makers[makers[name].input[0]].input[1] = scales[node.output[0]]
    used = {name for node in graph.node for name in node.input}
    for unused in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(unused)
    return model


def _floor_scales(model: onnx.ModelProto) -> onnx.ModelProto:
    """A channel that has died in training gets a scale so small that TensorRT's half floats flush it to zero."""
    scales = {node.input[1] for node in model.graph.node if node.op_type == "QuantizeLinear"}
    for tensor in model.graph.initializer:
        if tensor.name in scales:
            floored = np.maximum(onnx.numpy_helper.to_array(tensor), np.finfo(np.float16).smallest_normal)
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(floored, np.float32), tensor.name))
    return model


@contextmanager
def _silence() -> Iterator[None]:
    """The quantizer prints its statistics, and recommends optimisations that TensorRT's rules forbid."""
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)
