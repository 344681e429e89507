"""From faces or plain images to maps of local binary pattern codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.base import StatelessImageTransformer, Work
from .._core.cache import map_cached
from .._core.records import CodeMap
from .._core.validation import (
    as_output,
    as_samples,
    check_choice,
    check_flags,
    check_integer,
    check_number,
)
from .._photo.decoding import array_to_rgb
from .lbp_kernel import MAX_POINTS, label_pixels, label_table, mirror_labels
from .levels import channel_levels, image_mask, image_pixels


class LBPRotTransformer(StatelessImageTransformer):
    r"""Give each pixel its rotation-invariant local binary pattern (LBP) code.

    ``n_points`` neighbours :math:`g_p` are sampled bilinearly on a circle around
    each pixel :math:`g_c`, which gives the pattern

    .. math:: \sum_p [g_p \ge g_c] \, 2^p.

    Patterns that are bit rotations of one another share a code. Codes are labels
    from 0, ordered by their smallest rotation: 36 of them for 8 points.

    The arithmetic is exact, so these codes do not change with a brightness offset
    or, if ``n_points`` is a multiple of 4, with a quarter turn. Beyond the image's
    edge, its last pixels repeat.

    Parameters
    ----------
    n_points : int, default=8
        The number of neighbours, from 4 to 16.
    radius : float or sequence of floats, default=1
        The circle's radius in pixels, up to 100. Several give a plane of codes each.
    method : {"ror", "uniform"}, default="ror"
        "ror" is the paper's. "uniform" keeps orientation: a code for each pattern
        whose ones form one arc, in rising order, and a last code for all others.
        That is 59 codes for 8 points. It is scikit-image's "nri_uniform", and not
        its rotation-invariant "uniform".
    colour : bool, default=False
        Whether to add planes for the colour channels Cr and Cb, after brightness.
    weighted : bool, default=False
        Whether each pixel votes with its contrast, :math:`\sum_p |g_p - g_c|` in
        8-bit levels, and not with 1. Noise in flat skin then counts for little.

    See Also
    --------
    BlockHistogramTransformer : Counts these codes in blocks.

    References
    ----------
    Ojala, Pietikäinen and Mäenpää (2002). Multiresolution gray-scale and rotation
    invariant texture classification with local binary patterns. IEEE Transactions on
    Pattern Analysis and Machine Intelligence 24(7).

    Examples
    --------
    >>> image = np.array([[9, 9, 9], [9, 5, 9], [9, 9, 9]], np.uint8)
    >>> (code_map,) = LBPRotTransformer().fit_transform([image])
    >>> int(code_map.codes[1, 1]), code_map.n_codes
    (35, 36)
    """

    _record_name = "code_map"
    _work = Work.PER_IMAGE

    def __init__(
        self,
        n_points: int = 8,
        radius: float | Sequence[float] = 1,
        *,
        method: str = "ror",
        colour: bool = False,
        weighted: bool = False,
    ) -> None:
        self.n_points = n_points
        self.radius = radius
        self.method = method
        self.colour = colour
        self.weighted = weighted

    def _fit(self, X: Any) -> None:
        self._check_parameters()
        as_samples(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return the code map of each image.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            Faces, or plain images: grey or RGB arrays, PIL images or paths.

        Returns
        -------
        code_maps : array of CodeMap, of shape (n_samples,)
            None where X has None, for a photo with no face.
        """
        self._check_fitted()
        n_points, radii = self._check_parameters()
        table = label_table(n_points, self.method)
        n_codes, mirrored = int(table.max()) + 1, mirror_labels(n_points, self.method)

        def encode(image: Any) -> CodeMap:
            pixels = image_pixels(image)
            if self.weighted:  # Contrast is measured in 8-bit levels.
                pixels = array_to_rgb(pixels)
            levels = channel_levels(pixels, self.colour)
            codes, votes = label_pixels(levels, n_points, radii, table, self.weighted)
            return CodeMap(codes, image_mask(image, pixels), n_codes, votes, mirrored)

        step = ("lbp", n_points, radii, self.method, self.colour, self.weighted)
        return as_output(map_cached(encode, as_samples(X), *step), X)

    def _check_parameters(self) -> tuple[int, tuple[float, ...]]:
        check_choice("method", self.method, ("ror", "uniform"))
        check_flags(colour=self.colour, weighted=self.weighted)
        radii = np.ravel(self.radius).tolist() or [self.radius]
        return (
            check_integer("n_points", self.n_points, 4, MAX_POINTS),
            tuple(check_number("radius", radius, 0.01, 100) for radius in radii),
        )
