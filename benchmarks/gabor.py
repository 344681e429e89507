"""Time GaborTransformer beside a loop over skimage.filters.gabor, on one thread.

Run: python benchmarks/gabor.py
"""

from functools import partial

import numpy as np
from _timing import best_time
from skimage.data import camera
from skimage.filters import gabor
from threadpoolctl import threadpool_limits

from sklearn_blbp import GaborTransformer

FREQUENCIES = 0.25 / np.sqrt(2) ** np.arange(5)
ANGLES = np.pi * np.arange(8) / 8
N_BLOCKS = 8
SHAPES = [(64, 64), (128, 104)]  # The second is that of a typical aligned face.


def skimage_loop(image: np.ndarray) -> np.ndarray:
    """Compute the transformer's features, a filter at a time."""
    grey = image / np.float32(255)
    moments = []
    for frequency in FREQUENCIES:
        for angle in ANGLES:
            magnitude = np.hypot(*gabor(grey, frequency, angle))
            blocks = magnitude.reshape(N_BLOCKS, len(image) // N_BLOCKS, N_BLOCKS, -1)
            moments += [blocks.mean(axis=(1, 3)), blocks.std(axis=(1, 3))]
    return np.stack(moments, axis=-1).reshape(1, N_BLOCKS**2, -1)


def main() -> None:
    print("40 filters, pooled in 8×8 blocks; milliseconds per image")
    print(f"{'image':>8} {'skimage':>9} {'ours':>7} {'speed-up':>9} {'max error':>10}")
    for height, width in SHAPES:
        image = camera()[80 : 80 + height, 160 : 160 + width]
        # Plain arrays are never cached, so every call filters the image.
        ours = partial(GaborTransformer(N_BLOCKS).fit_transform, [image])
        theirs = partial(skimage_loop, image)
        error = np.abs(ours() - theirs()).max()
        if not error < 1e-6:
            raise SystemExit(f"The results differ by {error:.1e}.")
        slow, fast = best_time(theirs, repeats=2), best_time(ours, repeats=20)
        print(
            f"{f'{height}×{width}':>8} {1000 * slow:9.0f} {1000 * fast:7.1f} "
            f"{slow / fast:8.0f}x {error:10.1e}"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
