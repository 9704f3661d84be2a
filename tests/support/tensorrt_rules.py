"""What TensorRT's ONNX parser documents for explicitly quantized graphs."""

import onnx
from onnx import TensorProto, numpy_helper

SUPPORTED = {
    *("Add", "AveragePool", "Cast", "Concat", "Constant", "Conv", "DequantizeLinear", "Div", "Exp", "Gather", "Gemm"),
    *("Identity", "LeakyRelu", "MaxPool", "Mul", "QuantizeLinear", "ReduceMean", "Reshape", "Resize", "Sqrt", "Sub"),
    *("Transpose", "Shape", "Slice", "Unsqueeze"),
    *("Clip", "MatMul", "ReduceSum", "Relu", "Sigmoid", "Softmax", "Sum", "Max", "Min", "Split", "Reciprocal"),
}


def broken_rules(path):
    model = onnx.load(path)
    onnx.checker.check_model(model)
    graph, broken = model.graph, set()
    constants = {tensor.name: tensor for tensor in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}
    if model.ir_version > 8 or any(opset.version > 17 for opset in model.opset_import if not opset.domain):
        broken.add("too new a format")
    if not any(node.op_type == "QuantizeLinear" for node in graph.node):
        broken.add("not quantized")
    for node in graph.node:
        if node.op_type not in SUPPORTED or node.domain:
            broken.add(f"unsupported {node.op_type}")
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            scale, zero = (constants[name] for name in node.input[1:])
            if zero.data_type != TensorProto.INT8 or numpy_helper.to_array(zero).any():
                broken.add("not symmetric int8")
            if numpy_helper.to_array(scale).min() < 2**-14:
                broken.add("a scale that is subnormal in FP16")
            if node.op_type == "DequantizeLinear" and node.input[0] in constants:
                broken.add("integer constants")
            if node.op_type == "QuantizeLinear" and node.input[0] not in constants and scale.dims:
                broken.add("per-channel activations")
        computed = node.op_type == "Conv" and node.input[1] not in constants
        if computed and makers[node.input[1]].op_type not in ("Constant", "DequantizeLinear"):
            broken.add("computed weights")
        if node.name.startswith(("/last", "/score/", "/box/")):
            weights = node.input[1] if node.op_type in ("Conv", "Gemm") else None
            if weights and weights not in constants:
                broken.add("quantized head")
    if any(makers[output.name].op_type == "DequantizeLinear" for output in graph.output if output.name != "features"):
        broken.add("quantized head")
    return broken
