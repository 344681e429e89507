"""Lay a network's tensors and weights out in memory, as its kernel wants them."""

from collections import defaultdict

import numpy as np

from .network_kernel import LANES, LAYER, run_layers
from .tflite import Layer, Tensor, read_tflite

_BORDER = 2  # Pixels of zeros around a tensor, which pad windows of up to 5×5.
_CACHE_LINE = 16  # In floats. A vector that straddles two takes twice as long to read.


class Network:
    """A TensorFlow Lite network from a square image to arrays, for one thread."""

    def __init__(self, content: bytes) -> None:
        layers, outputs = read_tflite(content)
        self._grids, n_floats = _place(layers)
        self._memory = _aligned(np.zeros(n_floats, np.float32))
        self.image = self._view(layers[0].source)
        self._outputs = [[self._view(part) for part in output] for output in outputs]

        rows, taps, weights = [], [], []
        n_taps = n_weights = 0
        for layer in layers:
            start, down, across = self._grids[layer.source]
            window = layer.weights.shape[:3]
            taps.append(np.indices(window).reshape(3, -1).T @ (down, across, 1))
            weights.append(_pack_weights(layer))
            reach = (layer.side - 1) * layer.stride + window[0]
            corner = start - max(reach - layer.source.side, 0) // 2 * (down + across)
            source = corner, down * layer.stride, across * layer.stride
            grids = source, self._grids[layer.skip or layer], self._grids[layer]
            sizes = layer.side, layer.channels, layer.skip.channels if layer.skip else 0
            rows.append((*grids, layer.kind, *sizes, len(taps[-1]), n_taps, n_weights))
            n_taps, n_weights = n_taps + len(taps[-1]), n_weights + len(weights[-1])
        self._layers, self._taps = np.array(rows, LAYER), np.concatenate(taps)
        self._weights = _aligned(np.concatenate(weights, dtype=np.float32))

    def run(self) -> list[np.ndarray]:
        """Return each output, flattened, for what has been written to ``image``."""
        run_layers(self._layers, self._memory, self._taps, self._weights)
        return [np.concatenate(parts, axis=None) for parts in self._outputs]

    def _view(self, tensor: Tensor) -> np.ndarray:
        start, down, across = self._grids[tensor]
        side = tensor.side
        rows = self._memory[start : start + side * down].reshape(side, -1, across)
        return rows[:, :side, : tensor.channels]


def _place(layers: list[Layer]) -> tuple[dict[Tensor, tuple[int, int, int]], int]:
    """Give each tensor its start and its steps down and across, and count the floats.

    A tensor takes the place of a spent one of its shape, so most stay in the cache.
    """
    last_reader = {
        tensor: layer for layer in layers for tensor in (layer.source, layer.skip)
    }
    grids: dict[Tensor, tuple[int, int, int]] = {}
    spent: dict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    n_floats = 0

    def place(tensor: Tensor, across: int) -> None:
        nonlocal n_floats
        if reusable := spent[tensor.side, tensor.channels]:
            grids[tensor] = reusable.pop()
            return
        padded = tensor.side + 2 * _BORDER
        down = padded * across
        grids[tensor] = n_floats + _BORDER * (down + across), down, across
        n_floats += _round_up(padded * down, _CACHE_LINE)

    def release(tensor: Tensor | None, reader: Layer) -> None:
        if tensor and last_reader[tensor] is reader:
            spent[tensor.side, tensor.channels].append(grids[tensor])

    place(layers[0].source, layers[0].source.channels)
    for layer in layers:
        release(layer.skip, layer)  # A skip is read just before it is replaced.
        place(layer, _round_up(layer.channels, LANES))
        release(layer.source, layer)
    return grids, n_floats


def _pack_weights(layer: Layer) -> np.ndarray:
    by_tap = layer.weights.reshape(-1, layer.channels)
    rows = np.zeros((len(by_tap) + 2, _round_up(layer.channels, LANES)), np.float32)
    used = rows[:, : layer.channels]
    used[:-2], used[-2], used[-1] = by_tap, layer.bias, layer.slope
    return rows.reshape(len(rows), -1, LANES).swapaxes(0, 1).ravel()


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def _aligned(floats: np.ndarray) -> np.ndarray:
    room = np.empty(len(floats) + _CACHE_LINE, np.float32)
    aligned = room[-room.ctypes.data // room.itemsize % _CACHE_LINE :][: len(floats)]
    aligned[:] = floats
    return aligned
