"""Turns float ONNX into INT8 that both TensorRT and onnxruntime's CPU kernels run in integers."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnx

from agent.errors import StomataError
from agent.images import read_image
from agent.vision.exports import recognise
from agent.vision.sessions import PROVIDERS, Network, session_options

CALIBRATION_PICTURES = 10
PER_CHANNEL_OPSET = 13


def quantize(model: onnx.ModelProto, target: Path, nodes: list[str], samples: Sequence[np.ndarray]) -> None:
    """`samples` are typical inputs, which set the ranges."""
    from onnxruntime import quantization

    feeds = [{model.graph.input[0].name: sample} for sample in samples]
    ranges = {name: [{"rmin": -reach, "rmax": reach}] for name, reach in _reaches(model, nodes, feeds).items()}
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
    onnx.save(_join_in_one_scale(onnx.load(target)), target)


def quantize_detector(source: Path, target: Path, pictures: Sequence[Path]) -> None:
    """Any YOLO export. Its last layers stay float, since boxes and scores share no range."""
    export, model = recognise(Network(source, None, "cpu", None)), onnx.load(source)
    if any(node.op_type in ("QuantizeLinear", "DynamicQuantizeLinear") for node in model.graph.node):
        raise StomataError(f"{source} is quantized already")
    if any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in model.graph.initializer):
        raise StomataError(f"{source} holds half floats; export it again without `half`")
    if next(opset.version for opset in model.opset_import if not opset.domain) < PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)
    for number, node in enumerate(model.graph.node):
        node.name = node.name or f"{node.op_type}_{number}"
    nodes = _integer_nodes(model.graph)
    quantize(model, target, nodes, [export.feed(read_image(picture))[0] for picture in spread(pictures)])


def spread(pictures: Sequence[Path], most: int = CALIBRATION_PICTURES) -> Sequence[Path]:
    """A few from all through the list."""
    return pictures[:: -(-len(pictures) // most)]


def _reaches(model: onnx.ModelProto, nodes: list[str], feeds: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """How large each tensor of these nodes gets, less outliers, which would leave few levels for the rest.

    onnxruntime's own percentiles are slower, and fail on a tensor that hardly varies.
    """
    import onnxruntime

    probe = copy.deepcopy(model)
    touched = {name for node in model.graph.node if node.name in nodes for name in (*node.input, *node.output)}
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name in touched]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString(), session_options("cpu"), [PROVIDERS["cpu"]])
    reaches = defaultdict(list)
    for feed in feeds:
        for name, tensor in zip(names, session.run(names, feed), strict=True):
            if tensor.dtype == np.float32 and tensor.size:
                reaches[name].append(np.quantile(np.abs(tensor), 0.99995, method="higher"))
    return {name: np.array(np.quantile(seen, 0.8), np.float32) for name, seen in reaches.items()}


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


def _integer_nodes(graph: onnx.GraphProto) -> list[str]:
    """Also parts each convolution from its SiLU, which reads it twice: onnxruntime would run it in float for that."""
    body = _before_last_layers(graph)
    convolved = {node.output[0] for node in body if node.op_type == "Conv"}
    gated = convolved & {node.input[0] for node in body if node.op_type == "Sigmoid"}
    names = [
        node.name
        for node in body
        if node.op_type in ("Conv", "LeakyRelu", "Add", "Concat", "Resize") or not gated.isdisjoint(node.input)
    ]
    for place, node in reversed(list(enumerate(graph.node))):
        if (result := node.output[0]) in gated:
            node.output[0] += "/alone"
            graph.node.insert(place + 1, onnx.helper.make_node("Sum", node.output, [result], f"{node.name}/Fork"))
    return names


def _before_last_layers(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """All that feeds a convolution. YOLOv8's fixed one, which only averages a softmax, does not count."""
    learnt = {tensor.name for tensor in graph.initializer if list(tensor.dims) != [1, 16, 1, 1]}
    needed: set[str] = set()
    body = []
    for node in reversed(graph.node):
        if feeds_one := not needed.isdisjoint(node.output):
            body.append(node)
        if node.op_type != "Shape" and (feeds_one or (node.op_type == "Conv" and node.input[1] in learnt)):
            needed.update(node.input)
    return body


@contextmanager
def _silence() -> Iterator[None]:
    """The quantizer prints its statistics, and recommends optimisations that TensorRT's rules forbid."""
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)
