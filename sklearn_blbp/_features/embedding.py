"""From faces to blocks of a pretrained network's embeddings."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import gen_batches
from xxhash import xxh3_128_hexdigest

from .._core.base import BlockTransformer, Work
from .._core.cache import EMBEDDINGS, look_up_many
from .._core.forks import delaying_forks
from .._core.opencv import cv2
from .._core.records import Face, Key, full_mask
from .._core.validation import (
    as_records,
    check_choice,
    check_flags,
    check_grid,
    check_integer,
    check_number,
)
from .._landmarks.layouts import outline
from .block_layout import BlockLayout, output_grid
from .network import Network, choose_precision, load_network
from .network_files import (
    DEFAULT_NETWORK,
    check_extra,
    find_network,
    name_to_save,
    network_hash,
)

_BATCH = 8
# Folds on threads would otherwise load the network and embed the same faces at once.
_one_at_a_time = threading.Lock()


class BlockEmbeddingTransformer(BlockTransformer):
    """Describe each face by a frozen vision transformer, cut into blocks.

    A square around the face passes through the network. The tokens of one layer are
    normalised and averaged in a grid. Each face passes once: its result is cached, and
    is kept on disk too if :class:`FaceMaskTransformer` has a ``memory``. This step
    needs the extra ``deep``.

    Parameters
    ----------
    model : str or path, default="google/siglip2-base-patch16-224"
        A SigLIP, SigLIP 2 or DINOv2 network: its "owner/name" on the Hugging Face hub,
        from which it is downloaded once, or a folder with ``config.json`` and
        ``model.safetensors``. SigLIP 2's NaFlex variants are not supported. After
        ``fit`` it may change only to another place with the same files.
    n_blocks : int or (int, int), default=4
        The blocks per side, or (rows, columns).
    flatten : bool, default=False
        Whether to return a 2-D matrix with feature names.
    layer : int, default=None
        The layer whose tokens to take, counted from 1. None is five sixths of the way
        up: 10 of 12.
    pooled : bool, default=False
        Whether to return the network's own summary, as a single block, in place of the
        grid. If a grid was computed for the face earlier, no second pass is needed.
        A SigLIP network without a pooling head gives the mean of its last tokens.
    mirror : bool, default=False
        Whether to average each block with its left-right partner. Only the left
        columns, with the middle one, are returned.
    margin : float, default=0.07
        The square's border above and below the outline, from 0 to 1 face heights.
    revision : str, default=None
        The hub's commit, tag or branch. The default network's commit is pinned.
    device : str, default="cpu"
        One of PyTorch's devices, such as "cuda" or "mps".
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        "auto" is bfloat16 on a CPU with instructions for it, and otherwise float32.
        Sums and the first layer stay in float32.

    Attributes
    ----------
    grid_ : (int, int)
        The rows and columns of the blocks that are returned.
    n_bins_ : int
        The network's width.
    revision_ : str or None
        The hub's commit that was used. None for a folder.
    weights_hash_ : str
        The hash of the weights and the configuration. ``transform`` refuses any others.

    See Also
    --------
    make_blbp_pipeline : Its "deep" preset joins these blocks with those of LBP.

    References
    ----------
    Tschannen et al. (2025). SigLIP 2: multilingual vision-language encoders with
    improved semantic understanding, localization, and dense features. arXiv:2502.14786.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> faces = FaceMaskTransformer(margin=0.25).fit_transform([astronaut()])
    >>> BlockEmbeddingTransformer().fit_transform(faces).shape  # doctest: +SKIP
    (1, 16, 768)
    """

    _free_parameters = ("model", "device")
    _work = Work.NETWORK

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_NETWORK,
        n_blocks: int | tuple[int, int] = 4,
        flatten: bool = False,
        *,
        layer: int | None = None,
        pooled: bool = False,
        mirror: bool = False,
        margin: float = 0.07,
        revision: str | None = None,
        device: str = "cpu",
        precision: str = "auto",
    ) -> None:
        self.model = model
        self.n_blocks = n_blocks
        self.flatten = flatten
        self.layer = layer
        self.pooled = pooled
        self.mirror = mirror
        self.margin = margin
        self.revision = revision
        self.device = device
        self.precision = precision

    def _fit(self, X: Any) -> None:
        """Get the network, and note which weights it has."""
        check_flags(flatten=self.flatten, pooled=self.pooled, mirror=self.mirror)
        check_number("margin", self.margin, 0, 1)
        check_choice("precision", self.precision, ("auto", "float32", "bfloat16"))
        grid = check_grid(self.n_blocks)
        as_records(X, Face, "FaceMaskTransformer")
        with delaying_forks(), _one_at_a_time:
            folder, self.revision_ = self._find(self.revision)
            self.weights_hash_ = network_hash(folder)
            network = self._network(folder, self.weights_hash_)
        check_integer("n_blocks", max(grid), 1, network.n_patches)
        layer = round(network.depth * 5 / 6) if self.layer is None else self.layer
        self.layer_ = check_integer("layer", layer, 1, network.depth)
        self.n_bins_ = network.width
        self.grid_ = (1, 1) if self.pooled else output_grid(grid, self.mirror)

    def transform(self, X: Any) -> np.ndarray:
        """Return the embedding of each block, row by row.

        Parameters
        ----------
        X : sequence of Face, of shape (n_samples,)
            The output of :class:`FaceMaskTransformer`.

        Returns
        -------
        embeddings : float32 array of shape (n_samples, blocks, width)
            2-D with ``flatten``. A row is NaN for a photo with no face.
        """
        self._check_fitted()
        faces = as_records(X, Face, "FaceMaskTransformer")
        folder, files_hash = self._fitted_files()
        embeddings = []
        for batch in gen_batches(len(faces), _BATCH):
            with delaying_forks(), _one_at_a_time:
                embeddings += self._embed(faces[batch], folder, files_hash)
        return self._stack(embeddings)

    def _find(self, revision: str | None) -> tuple[Path, str | None]:
        if not isinstance(self.model, str | os.PathLike):
            raise ValueError(
                f"model must be a hub name or a folder; got {self.model!r}."
            )
        check_extra()
        return find_network(self.model, revision)

    def _fitted_files(self) -> tuple[Path, str]:
        """Return the folder and the hash of the network that ``fit`` used."""
        folder, commit = self._find(self.revision_)
        is_same_commit = commit is not None and commit == self.revision_
        found = network_hash(folder, self.weights_hash_ if is_same_commit else None)
        # Older saved models hold only the first half, which is the weights' hash.
        if not found.startswith(self.weights_hash_):
            raise ValueError(
                f"'{self.model}' has other weights, or another config.json, than this "
                "step was fitted with. Get the original files, or fit again."
            )
        return folder, found

    def _network(self, folder: Path, files_hash: str) -> Network:
        precision = choose_precision(self.precision, self.device)
        return load_network(folder, files_hash, str(self.device), precision)

    def _embed(
        self, faces: list[Face | None], folder: Path, files_hash: str
    ) -> list[Any]:
        """Return the faces' blocks. One pass caches both the grid and the summary."""
        grid = check_grid(self.n_blocks)
        network_key = files_hash, choose_precision(self.precision, self.device)
        present = [face for face in faces if face]
        squares = [self._square(face) for face in present]
        outputs = [(self.layer_, grid), "pooled"]
        wanted, other = (1, 0) if self.pooled else (0, 1)

        def key(row: int, output: int) -> Key:
            name = xxh3_128_hexdigest(squares[row].data), network_key, outputs[output]
            face_key = present[row]._key
            return Key(name, face_key.folder if face_key else None)

        def run_network(rows: list[int]) -> Any:
            network = self._network(folder, files_hash)
            crops = np.array([_resize(squares[row], network.side) for row in rows])
            results = network(crops, self.layer_, grid)
            keys = [key(row, other) for row in rows]
            look_up_many(EMBEDDINGS, keys, results[other].__getitem__, on_disk=True)
            return results[wanted]

        keys = [key(row, wanted) for row in range(len(present))]
        found = iter(look_up_many(EMBEDDINGS, keys, run_network, on_disk=True))
        return [face and self._fold(next(found), grid) for face in faces]

    def _fold(self, blocks: Any, grid: tuple[int, int]) -> Any:
        if self.pooled or not self.mirror:
            return blocks
        cells = blocks.reshape(*grid, -1)
        halves = (cells + cells[:, ::-1])[:, : self.grid_[1]] / 2
        return halves.reshape(-1, self.n_bins_)

    def _window(self, face: Face) -> tuple[np.ndarray, np.ndarray]:
        """List the square's columns and rows. Past the crop, the last one repeats."""
        rim = outline(face.landmarks)
        low, high = rim.min(axis=0), rim.max(axis=0)
        side = round(float(high[1] - low[1]) * (1 + 2 * self.margin))
        corner = np.rint((low + high - side + 1) / 2).astype(int)
        xs, ys = (
            np.arange(start, start + side).clip(0, length - 1)
            for start, length in zip(corner, face.mask.shape[::-1], strict=True)
        )
        return xs, ys

    def _square(self, face: Face) -> np.ndarray:
        xs, ys = self._window(face)
        return face.pixels.take(ys, axis=0).take(xs, axis=1)

    def _layout(self, region: Face) -> BlockLayout:
        xs, ys = self._window(region)
        pixels = region.pixels[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
        landmarks = region.landmarks - (xs[0], ys[0])
        square = Face(pixels, full_mask(pixels.shape[:2]), landmarks)
        if self.pooled:
            return BlockLayout(square, (1, 1))
        return BlockLayout(square, check_grid(self.n_blocks), self.mirror)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()  # A model file cannot hold a Path.
        return state | {"model": name_to_save(self.model)}


def _resize(square: np.ndarray, side: int) -> np.ndarray:
    method = cv2.INTER_AREA if len(square) > side else cv2.INTER_CUBIC
    return cv2.resize(square, (side, side), interpolation=method)
