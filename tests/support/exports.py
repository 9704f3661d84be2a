"""Tiny ONNX files with the inputs and outputs of each trainer's export, whose answers are set beforehand."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIDE = 320
LAYOUTS = ["v8", "v8 with nms", "v10", "v5", "v7 end2end", "yolox", "yolox decoded"]


def write_export(path, layout, frame, finds, names=None, classes=2, **notes):
    """`finds` are (box in the frame, class, score). They score in full only if the frame arrives as that trainer feeds
    it, so a wrong range, colour order or corner shows. With no `frame` they always do."""
    blind = frame is None
    frame = np.ones((SIDE, SIDE, 3)) if blind else frame
    yolox, size = layout.startswith("yolox"), np.array(frame.shape[1::-1])
    zoom = SIDE / size.max()
    corner = (SIDE - (size * zoom).round()) // 2 * (not yolox)
    placed = [(np.array(box) * zoom + np.tile(corner, 2), kind, score) for box, kind, score in finds]
    fixed, scores = (array.astype(np.float32) for array in _output(layout, placed, classes))

    top, rows = int(corner[1]), int(size[1] * zoom)
    expected = frame.mean((0, 1)) if yolox else frame.mean((0, 1))[::-1] / 255
    constants = {"fixed": fixed, "scores": scores, "expected": expected.astype(np.float32)}
    constants |= {
        "tolerance": np.float32(np.inf if blind else expected.max() * 0.01),
        "from": [top],
        "to": [top + rows],
        "axis": [2],
    }
    nodes = [
        helper.make_node("Slice", ["images", "from", "to", "axis"], ["picture"]),
        helper.make_node("ReduceMean", ["picture"], ["colour"], axes=[0, 2, 3], keepdims=0),
        helper.make_node("Sub", ["colour", "expected"], ["difference"]),
        helper.make_node("ReduceL1", ["difference"], ["error"], keepdims=0),
        helper.make_node("Less", ["error", "tolerance"], ["right"]),
        helper.make_node("Cast", ["right"], ["gate"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["gate", "scores"], ["gated"]),
        helper.make_node("Add", ["fixed", "gated"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        "export",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 12)])
    notes |= {"names": str(dict(enumerate(names)))} if names else {}
    helper.set_model_props(model, notes | ({"args": "{'nms': True}"} if "nms" in layout else {}))
    onnx.save(model, path)
    return path


def _output(layout, finds, classes):
    """What does not depend on the frame, and the scores."""
    if layout in ("v8 with nms", "v7 end2end"):
        v7 = layout == "v7 end2end"
        rows = np.array([[0, *box, kind, score] if v7 else [*box, score, kind] for box, kind, score in finds])
        scores = rows * (np.arange(rows.shape[1]) == (6 if v7 else 4))
        return (rows - scores, scores) if v7 else ((rows - scores)[None], scores[None])
    if layout in ("v10", "rt-detr"):
        fixed, scores = np.zeros((2, 1, 300, 6 if layout == "v10" else 4 + classes))
        for row, (box, kind, score) in enumerate(finds):
            if layout == "v10":
                fixed[0, row], scores[0, row, 4] = [*box, 0, kind], score
            else:
                fixed[0, row, :4] = np.hstack([(box[:2] + box[2:]) / 2, box[2:] - box[:2]]) / SIDE
                scores[0, row, 4 + kind] = score
        return fixed, scores
    if layout == "v7 without grid":
        return np.zeros((2, 1, 3, 40, 40, 5 + classes))
    cells = [(x, y, stride) for stride in (8, 16, 32) for y in range(SIDE // stride) for x in range(SIDE // stride)]
    fixed, scores = np.zeros((2, len(cells) * (3 if layout == "v5" else 1), 5 + classes))
    if layout == "yolox decoded":
        fixed[:, :2] = [(x * stride, y * stride) for x, y, stride in cells]
    for n, (box, kind, score) in enumerate(finds):
        row, centre, size = 29 * n + 7, (box[:2] + box[2:]) / 2, box[2:] - box[:2]
        x, y, stride = cells[row]
        fixed[row, :4] = (
            [*(centre / stride - (x, y)), *np.log(size / stride)] if layout == "yolox" else [*centre, *size]
        )
        fixed[row, 4], scores[row, 5 + kind] = 0.96, score if layout == "v8" else score / 0.96
    if layout == "v8":
        return np.delete(fixed, 4, 1).T[None], np.delete(scores, 4, 1).T[None]
    return fixed[None], scores[None]
