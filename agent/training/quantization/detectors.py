"""Chooses which parts of a YOLO export become integers."""

from collections.abc import Sequence
from pathlib import Path

import onnx

from agent.core.errors import StomataError
from agent.training.quantization.graphs import INTEGER_OPS, quantize
from agent.vision.exports import recognise
from agent.vision.images import read_image
from agent.vision.sessions import Network

CALIBRATION_PICTURES = 10
PER_CHANNEL_OPSET = 13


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


def _integer_nodes(graph: onnx.GraphProto) -> list[str]:
    """Also parts each convolution from its SiLU, which reads it twice: onnxruntime would run it in float for that."""
    body = _before_last_layers(graph)
    convolved = {node.output[0] for node in body if node.op_type == "Conv"}
    gated = convolved & {node.input[0] for node in body if node.op_type == "Sigmoid"}
    names = [node.name for node in body if node.op_type in INTEGER_OPS or not gated.isdisjoint(node.input)]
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
