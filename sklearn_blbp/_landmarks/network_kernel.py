"""Run the layers of a small convolutional network.

All tensors lie in one flat array, pixel by pixel, each inside a border of zeros. A
layer sums a tile of pixels and channels in registers. The bias, the skip connection
and the activation are applied there too, so each value is written once. numba cannot
keep such a tile in registers, so that part is in LLVM's portable vector instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from .._core.jit import HAS_AVX512, kernel

LANES = 16 if HAS_AVX512 else 8  # The channels of a tile.
_PIXELS = 8  # The pixels of a tile: enough sums to keep the multipliers busy.

DENSE, DEPTHWISE, MAX_POOL = range(3)
# A grid is a first index in the flat array, and the steps down and across from it.
_GRIDS = ("source", "skip", "target")
# ``taps`` and ``weights`` say where the layer's own start, in the arrays of all layers.
_NUMBERS = ("kind", "side", "channels", "skip_channels", "n_taps", "taps", "weights")
LAYER = np.dtype(
    [(name, np.intp, 3) for name in _GRIDS] + [(name, np.intp) for name in _NUMBERS]
)

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSED = ["contract"]  # Lets a product and a sum fuse, and reorders nothing.
_intrinsic: Callable[..., Any] = extending.intrinsic  # Its own type hints mislead.


@kernel
def run_layers(
    layers: np.ndarray, memory: np.ndarray, taps: np.ndarray, weights: np.ndarray
) -> None:
    """Compute each layer's target from its source and skip, all within ``memory``.

    A tap is the offset of one input from the corner of a pixel's window. For each
    ``LANES`` channels, the weights hold a row per tap, then the biases, then the slopes
    of the activation below zero.
    """
    for layer in layers:
        kind, side, n_taps = layer.kind, layer.side, layer.n_taps
        for y in range(side):
            for x in range(0, side, _PIXELS):
                source, source_step = _locate(layer.source, y, x)
                skip, skip_step = _locate(layer.skip, y, x)
                target, target_step = _locate(layer.target, y, x)
                for channel in range(0, layer.channels, LANES):
                    has_skip = channel < layer.skip_channels
                    runs = (
                        (source + (0 if kind == DENSE else channel), source_step),
                        # Memory starts with a border, so this reads zeros.
                        (skip + channel, skip_step) if has_skip else (0, 0),
                        (target + channel, target_step),
                    )
                    starts = 0, layer.taps, layer.weights + channel * (n_taps + 2)
                    _tile((memory, taps, weights), starts, runs, (kind, side, n_taps))


@kernel
def _locate(grid: np.ndarray, y: int, x: int) -> tuple[int, int]:
    return grid[0] + y * grid[1] + x * grid[2], grid[2]


@_intrinsic
def _tile(_: Any, arrays: Any, starts: Any, runs: Any, sizes: Any) -> Any:
    """Compute one tile. A run is the index of its first pixel, and the step across."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        held, firsts, *others = (cgutils.unpack_tuple(builder, part) for part in values)
        addresses = [
            builder.gep(context.make_array(kind)(context, builder, array).data, [first])
            for kind, array, first in zip(arrays, held, firsts, strict=True)
        ]
        _emit_tile(builder, *addresses, *others)

    return types.void(arrays, starts, runs, sizes), generate


def _emit_tile(builder: Any, *values: Any) -> None:
    memory, taps, weights, runs, (kind, side, n_taps) = values
    index = side.type

    def at(address: Any, step: Any, count: Any) -> Any:
        return builder.gep(address, [builder.mul(step, count)])

    def load(address: Any) -> Any:
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    def repeat(address: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), builder.load(address), index(0))
        zeros = ir.VectorType(ir.IntType(32), LANES)(None)
        return builder.shuffle_vector(first, first, zeros)

    def add_product(total: Any, value: Any, weight: Any) -> Any:
        product = builder.fmul(value, weight, flags=_FUSED)
        return builder.fadd(total, product, flags=_FUSED)

    def larger(total: Any, value: Any, _: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", value, total), value, total)

    def pixels(run: Any) -> list[Any]:
        # In a row that is shorter than a tile, the first pixel stands in for the rest.
        start, step = cgutils.unpack_tuple(builder, run)
        columns = (
            builder.select(builder.icmp_signed("<", x, side), x, index(0))
            for x in map(index, range(_PIXELS))
        )
        return [at(builder.gep(memory, [start]), step, x) for x in columns]

    sources, skips, targets = map(pixels, runs)
    biases = at(weights, index(LANES), n_taps)
    bias, slope = load(biases), load(builder.gep(biases, [index(LANES)]))
    totals = [
        cgutils.alloca_once_value(builder, builder.fadd(bias, load(skip)))
        for skip in skips
    ]
    for case, read, combine in (
        (DENSE, repeat, add_product),
        (DEPTHWISE, load, add_product),
        (MAX_POOL, load, larger),
    ):
        with (
            builder.if_then(builder.icmp_signed("==", kind, index(case))),
            cgutils.for_range(builder, n_taps) as loop,
        ):
            tap = builder.load(builder.gep(taps, [loop.index]))
            weight = load(at(weights, index(LANES), loop.index))
            for total, source in zip(totals, sources, strict=True):
                value = read(builder.gep(source, [tap]))
                builder.store(combine(builder.load(total), value, weight), total)
    for total, target in zip(map(builder.load, totals), targets, strict=True):
        is_negative = builder.fcmp_ordered("<", total, _VECTOR(None))
        result = builder.select(is_negative, builder.fmul(total, slope), total)
        builder.store(result, builder.bitcast(target, _VECTOR.as_pointer()), align=4)
