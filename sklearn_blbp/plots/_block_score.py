"""Plot the score of each block, and the training faces that the blocks matched."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.colors import CenteredNorm
from PIL import Image
from sklearn.utils.validation import check_is_fitted

from .._core.records import Face
from .._core.validation import as_samples, trait_index
from .._features.block_layout import BlockLayout, locate_blocks
from .._model.parts import face_step, find_face, regressor_of
from .._model.views import trace_views
from .._score.nearest import BlockNearestScoreRegressor
from ._display import Display
from ._drawing import block_edges, draw_grid, masked, show_image, show_map

_MOST_NUMBERED = 10  # With more blocks per side, the printed scores would not fit.


@dataclass(eq=False, repr=False)
class BlockScoreDisplay(Display):
    """The score of each block of a face, and the mosaic of the blocks that matched.

    The mosaic is the paper's Figure 6. It shows parts of the training photos, so
    publish it only if you may publish them. Use :meth:`from_estimator` to create it.

    Parameters
    ----------
    face : Face
        The aligned face.
    scores : array of shape (rows, columns)
        The rating that each block took from its match, or NaN if it has no match.
    rating : float
        The prediction.
    mean_rating : float
        The mean training rating, on which the colours are centred.
    mosaic : uint8 array of the shape of ``face.pixels``, default=None
        An image in which each block comes from the training face that it matched.

    Attributes
    ----------
    axes_ : array of Axes
        The face, the scores and, if there is one, the mosaic.
    figure_ : Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn_blbp import datasets, make_blbp_pipeline
    >>> faces = datasets.make_rated_faces(10, random_state=0)
    >>> model = make_blbp_pipeline().fit(faces.data[1:], faces.target[1:])
    >>> display = BlockScoreDisplay.from_estimator(model, faces.data[0], faces.data[1:])
    >>> bool(np.isclose(np.nanmean(display.scores), display.rating))
    True
    """

    face: Face
    scores: np.ndarray
    rating: float
    mean_rating: float
    mosaic: np.ndarray | None = None

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        photo: Any,
        training_photos: Any = None,
        *,
        target: int | str = 0,
        ax: Any = None,
    ) -> Self:
        """Draw the block scores that a model gives one photo.

        Parameters
        ----------
        model : Pipeline or search
            A fitted pipeline like the "paper" preset.
        photo : path, array or PIL image
            One photo, or a pair of a photo and its landmarks.
        training_photos : sequence of shape (n_samples,), default=None
            The photos that ``fit`` was given, in the same order. Give them to draw
            the mosaic. Only the photos that matched a block are read.
        target : int or str, default=0
            The number or the name of the trait to draw, if there were several.
        ax : Axes or sequence of Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : BlockScoreDisplay
        """
        check_is_fitted(model)
        face, lookup = find_face(face_step(model), photo), regressor_of(model)
        blocks, (view, *_) = trace_views(model, [photo])
        layout, _ = locate_blocks(view.steps, face)
        if not (
            isinstance(lookup, BlockNearestScoreRegressor) and lookup.grid_ and layout
        ):
            raise ValueError(
                "model must end in a grid of blocks and BlockNearestScoreRegressor, "
                "like the 'paper' preset. For other models, use ContributionDisplay."
            )
        means = np.ravel(lookup.mean_rating_)
        target = trait_index(target, lookup.target_names_, len(means))
        rating = float(lookup.predict(blocks).ravel()[target])
        matches = lookup.match_blocks(blocks, target)
        scores = layout.on_grid(np.atleast_3d(matches.scores)[0, :, target])
        mosaic = None
        if training_photos is not None:
            rows = layout.by_pixel(layout.on_grid(matches.rows[0, :, 0]))
            mosaic = _mosaic(model, view.steps, training_photos, rows)
        return cls(layout.region, scores, rating, float(means[target]), mosaic).plot(ax)

    def _draw(self, ax: Any) -> None:
        n_panels = 2 if self.mosaic is None else 3
        self._make_panels(ax, n_panels, (3.4 * n_panels + 1, 4.1))
        title = f"Predicted rating: {self.rating:.2f}"
        show_image(self.axes_[0], masked(self.face), title)
        self._draw_scores(self.axes_[1])
        if self.mosaic is not None:
            show_image(self.axes_[2], self.mosaic, "The training blocks that matched")
        for panel in self.axes_:
            draw_grid(panel, self.face.mask.shape, self.scores.shape, color="w", lw=0.5)

    def _draw_scores(self, ax: Any) -> None:
        reach = np.nanmax(np.abs(self.scores - self.mean_rating), initial=0)
        norm = CenteredNorm(self.mean_rating, reach or 1)
        values = BlockLayout(self.face, self.scores.shape).by_pixel(self.scores)
        image = show_map(ax, self.face, values, "The score of each block", norm)
        label = f"Rating (training mean: {self.mean_rating:.2f})"
        ax.figure.colorbar(image, ax=ax, label=label)
        if max(self.scores.shape) > _MOST_NUMBERED:
            return
        edges = map(block_edges, self.face.mask.shape, self.scores.shape)
        ys, xs = ((side[:-1] + side[1:]) / 2 for side in edges)
        for row, column in np.argwhere(np.isfinite(self.scores)):
            score = self.scores[row, column]
            ink = "white" if abs(norm(score) - 0.5) > 0.35 else "black"
            text = f"{score:.{1 if abs(score) < 10 else 0}f}"
            ax.text(xs[column], ys[row], text, ha="center", va="center", c=ink, size=8)


def _mosaic(
    model: Any, steps: list[Any], training_photos: Any, rows: np.ndarray
) -> np.ndarray:
    """Build the mosaic. ``rows`` gives the training face to copy at each pixel."""
    samples, n_fitted = as_samples(training_photos), len(regressor_of(model).ratings_)
    if len(samples) != n_fitted:
        raise ValueError(
            f"training_photos must be the {n_fitted} photos that the model was fitted "
            f"on, in the same order; got {len(samples)}."
        )
    mosaic = np.full((*rows.shape, 3), 255, np.uint8)
    for row in np.unique(rows[rows >= 0]):
        layout, _ = locate_blocks(steps, find_face(face_step(model), samples[row]))
        assert layout
        match = layout.region
        # Faces differ in width, so stretch the match until the two grids line up.
        pixels = np.asarray(Image.fromarray(masked(match)).resize(rows.shape[::-1]))
        mosaic[rows == row] = pixels[rows == row]
    return mosaic
