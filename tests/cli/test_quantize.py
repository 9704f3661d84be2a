from collections import Counter

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from typer.testing import CliRunner

from agent.cli import app
from agent.vision import sessions
from tests.support.tensorrt_rules import broken_rules

SIDE, CELLS = 128, 16


def write_model(path, offset=0.0):
    """Laid out as YOLOv8: a convolution with SiLU, then a head. Red cells are closed stomata, and blue ones open."""
    colours = np.array([[1, 0, -1], [-1, 0, 1]], np.float32)[..., None, None] * np.ones((8, 8), np.float32) / 16
    centres = (np.indices((CELLS, CELLS))[::-1].reshape(1, 2, -1) + 0.5) * 8
    constants = {
        "colours": colours,
        "offsets": np.full(2, offset),
        "head": np.eye(2)[..., None, None] * 3,
        "bias": np.full(2, -3 * (offset + 1.5)),
        "boxes": np.hstack([centres, np.full_like(centres, 8)]),
    }
    nodes = [
        helper.make_node("Conv", ["images", "colours", "offsets"], ["summed"], strides=[8, 8]),
        helper.make_node("Sigmoid", ["summed"], ["gate"]),
        helper.make_node("Mul", ["summed", "gate"], ["features"]),
        helper.make_node("Conv", ["features", "head", "bias"], ["logits"]),
        helper.make_node("Sigmoid", ["logits"], ["map"]),
        helper.make_node("Reshape", ["map", "row"], ["scores"]),
        helper.make_node("Concat", ["boxes", "scores"], ["output0"], axis=1),
    ]
    tensors = [numpy_helper.from_array(value.astype(np.float32), name) for name, value in constants.items()]
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, [1, 6, CELLS**2])],
        [*tensors, numpy_helper.from_array(np.array([1, 2, -1]), "row")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 11)])
    helper.set_model_props(model, {"names": "{0: 'closed', 1: 'open'}"})
    onnx.save(model, path)


@pytest.fixture
def quantize(tmp_path):
    (tmp_path / "leaves").mkdir()
    for n in range(3):
        frame = np.full((SIDE, SIDE, 3), 90, np.uint8)
        frame[16:24, 8 * n : 8 * n + 8], frame[64:72, 32:40] = (0, 0, 255), (255, 0, 0)
        cv2.imwrite(str(tmp_path / f"leaves/{n}.png"), frame)

    def run(model="best.onnx"):
        return CliRunner().invoke(app, ["quantize", str(tmp_path / model), str(tmp_path / "leaves")])

    return run


def test_the_result_runs_in_integers_and_keeps_its_class_names(quantize, tmp_path):
    write_model(tmp_path / "best.onnx")
    assert "Of 8 sure finds by either, the other has 100.0%" in quantize().stdout
    result = tmp_path / "best.int8.onnx"
    assert broken_rules(result) == set()
    options = sessions.session_options("cpu")
    options.optimized_model_filepath = str(tmp_path / "run.onnx")
    session = onnxruntime.InferenceSession(result, options, disabled_optimizers=sessions.DISABLED_OPTIMIZERS)
    assert Counter(node.op_type for node in onnx.load(tmp_path / "run.onnx").graph.node)["QLinearConv"] == 1
    assert "closed" in session.get_modelmeta().custom_metadata_map["names"]
    assert "exists already" in quantize().stderr
    assert "quantized already" in quantize("best.int8.onnx").stderr


def test_a_model_that_int8_spoils_is_not_written(quantize, tmp_path):
    write_model(tmp_path / "best.onnx", offset=5000)  # its signal is far less than one integer step
    result = quantize()
    assert (result.exit_code, "INT8 changes what this model says" in result.stderr) == (1, True)
    assert {path.name for path in tmp_path.iterdir()} == {"best.onnx", "leaves"}
