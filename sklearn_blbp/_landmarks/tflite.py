"""Read a TensorFlow Lite file as a list of layers.

This knows only the operators of MediaPipe's face detector and face landmarker.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .network_kernel import DENSE, DEPTHWISE, MAX_POOL

_KINDS = {"CONV_2D": DENSE, "DEPTHWISE_CONV_2D": DEPTHWISE, "MAX_POOL_2D": MAX_POOL}
# PAD only adds channels of zeros to a skip, and LOGISTIC is left to the caller.
_PASSED_THROUGH = ("RESHAPE", "PAD", "LOGISTIC")


@dataclass(eq=False)
class Tensor:
    """A square image with many channels."""

    side: int
    channels: int


@dataclass(eq=False)
class Layer(Tensor):
    """The tensor that a convolution or pooling gives, with its skip and activation."""

    kind: int
    source: Tensor
    stride: int
    weights: np.ndarray  # By row, column, input channel and output channel.
    bias: Any
    slope: Any = field(default=1, init=False)  # Of the activation, below zero.
    skip: Tensor | None = field(default=None, init=False)


def read_tflite(content: bytes) -> tuple[list[Layer], list[list[Tensor]]]:
    """Return the layers in order, and the tensors that make up each output."""
    from mediapipe.tasks.metadata import schema_py_generated as schema

    model = schema.ModelT.InitFromObj(schema.Model.GetRootAs(content))
    graph = model.subgraphs[0]
    names = {code: name for name, code in vars(schema.BuiltinOperator).items()}
    values: dict[int, Any] = {
        number: Tensor(*graph.tensors[number].shape[2:]) for number in graph.inputs
    }
    layers: list[Layer] = []
    for operator in graph.operators:
        name = names[model.operatorCodes[operator.opcodeIndex].deprecatedBuiltinCode]
        inputs: Any = [values.get(number) for number in operator.inputs]
        shape = graph.tensors[operator.outputs[0]].shape
        result = inputs[0]
        if name == "DEQUANTIZE":
            stored = model.buffers[graph.tensors[operator.inputs[0]].buffer]
            result = stored.data.view("<f2").reshape(shape)
        elif name in _KINDS:
            result = _layer(_KINDS[name], inputs, shape, operator.builtinOptions)
            layers.append(result)
        elif name == "ADD":
            skip, result = sorted(inputs, key=layers.index)
            result.skip = skip
        elif name in ("RELU", "PRELU"):
            result.slope = np.ravel(inputs[1:] or 0)
        elif name == "CONCATENATION":
            result = inputs
        elif name not in _PASSED_THROUGH:
            raise ValueError(f"The landmark model has an unknown operator, {name}.")
        values[operator.outputs[0]] = result
    outputs = [values[number] for number in graph.outputs]
    return layers, [part if isinstance(part, list) else [part] for part in outputs]


def _layer(kind: int, inputs: list[Any], shape: np.ndarray, options: Any) -> Layer:
    _, _, side, channels = shape.tolist()
    if kind == MAX_POOL:
        window = options.filterHeight, options.filterWidth
        weights, bias = np.zeros((*window, 1, channels)), -np.inf
    else:
        axes = (1, 2, 3, 0) if kind == DENSE else (1, 2, 0, 3)
        weights, bias = inputs[1].transpose(axes), inputs[2]
    return Layer(side, channels, kind, inputs[0], options.strideW, weights, bias)
