"""The pictures of a ``StudyResult``, each a small panel with its caption.

Small panels can be laid out in a row on paper and in a column on a phone. They are
drawn on figures that pyplot knows nothing of.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Polygon
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull

from ..._landmarks.layouts import LAYOUTS, outline
from ..._mask.face_mask import FaceMaskTransformer
from ..._model.parts import find_face
from ...plots import AverageFaceDisplay, BlockCountDisplay, RatingDisplay
from ...plots._text import add_legend, set_title

_N_ERRORS = 6
Panels = Iterator[tuple[str, Any]]  # Captions, each with a Figure or an RGB array.


def _panel(height: float, **margins: float) -> tuple[Figure, Any]:
    """Make a panel with fixed margins, which is much faster than fitting them."""
    figure = Figure((3.5, height))
    usual = {"left": 0.18, "right": 0.97, "bottom": 0.55 / height, "top": 0.97}
    return figure, figure.subplots(gridspec_kw=usual | margins)


def _scatter(result: Any, names: tuple[str, str], rows: Any, ax: Any) -> RatingDisplay:
    r = result.figures.set_index(["trait", "preset", "group"]).pearson.sort_index()
    groups = rows.get("group")
    return RatingDisplay(rows.rated, rows.predicted, groups, r=r[names]).plot(ax)


def predictions(result: Any) -> Panels:
    """Draw predicted against rated, for each trait and model."""
    for names, rows in result.predictions.groupby(["trait", "preset"], sort=False):
        ax = Figure() if "group" in rows else _panel(3.6, top=0.92)[1]
        yield ", ".join(names), _scatter(result, names, rows, ax).figure_


def prediction_grid(result: Any) -> Figure:
    """Draw the panels of ``predictions`` in one figure, for a file of its own."""
    parts = result.predictions.groupby(["trait", "preset"], sort=False)
    n_columns = min(len(parts), 3)
    n_rows = math.ceil(len(parts) / n_columns)
    height = 4.2 + 0.25 * min(result.figures.group.nunique() - 1, 10)
    figure = Figure((3.7 * n_columns, height * n_rows), layout="constrained")
    for place, (names, rows) in enumerate(parts, 1):
        ax = figure.add_subplot(n_rows, n_columns, place)
        _scatter(result, names, rows, ax)
        set_title(ax, "\n".join([", ".join(names), ax.get_title()]))
    return figure


def block_counts(result: Any) -> Figure:
    """Draw the paper's search."""
    figure = Figure((3.5, 3.5), layout="constrained")
    BlockCountDisplay.from_search(result.block_counts, ax=figure.subplots())
    return figure


def learning_curves(result: Any) -> Panels:
    """Draw r by the number of training photos, under each trait's ceiling."""
    overall = result.figures.query("group == 'all'").groupby("trait").first()
    for trait, rows in result.learning_curve.groupby("trait", sort=False):
        figure, ax = _panel(3.1 + 0.2 * rows.preset.nunique())
        lines = {
            preset: ax.plot(curve.n_photos, curve.pearson, marker="o")[0]
            for preset, curve in rows.groupby("preset", sort=False)
        }
        if not np.isnan(ceiling := overall.loc[trait].get("ceiling", np.nan)):
            lines["ceiling"] = ax.axhline(ceiling, color="grey", linestyle="--", lw=1)
        ax.set(xlabel="Training photos", ylabel="Pearson's r", xlim=(0, None))
        ax.set_ylim(min(ax.get_ylim()[0], 0), 1.03)
        add_legend(ax, [*lines.values()], [*lines])
        yield trait, figure


def maps(result: Any) -> Panels:
    """Draw the mean size of the contributions on a schematic face."""
    for names, (sizes, landmarks) in result.maps.items():
        figure, ax = _panel(2.9, left=0.01, right=0.86, bottom=0.03)
        blurred = gaussian_filter(sizes, len(sizes) / 100)
        image = ax.imshow(blurred, cmap="Blues", vmin=0, interpolation="none")
        figure.colorbar(image, label="Rating points per 1% of the face", format="%.2g")
        _sketch(ax, landmarks)
        ax.set_axis_off()
        yield ", ".join(names), figure


def _sketch(ax: Any, landmarks: np.ndarray) -> None:
    """Draw an outline, with ovals for the eyes and mouth and a line for the nose."""
    pen: dict[str, Any] = {"fill": False, "edgecolor": "#c2410c", "linewidth": 1.2}
    rim, layout = outline(landmarks), LAYOUTS[len(landmarks)]
    ax.add_patch(Polygon(rim[ConvexHull(rim).vertices], **pen))
    parts = [landmarks[p] for p in (layout.left_eye, layout.right_eye, layout.mouth)]
    for points in parts:
        width = np.ptp(points[:, 0])
        ax.add_patch(Ellipse(points.mean(axis=0), width, 0.35 * width, **pen))
    left, right, mouth = (points.mean(axis=0) for points in parts)
    bridge = (left + right) / 2
    base, wing = bridge + 0.62 * (mouth - bridge), (right - left) / 5
    ax.add_patch(Polygon([bridge, base - wing, base + wing], closed=False, **pen))


def average_faces(result: Any) -> Panels:
    """Average the highest and the lowest rated faces of each trait."""
    for trait, rows in _first_model(result):
        # With very few people there is no average, and the report goes without.
        with suppress(ValueError):
            display = AverageFaceDisplay.from_photos(
                result.photos[rows.index], rows.rated, people=rows.person, ax=Figure()
            )
            ends = zip(("highest", "lowest"), display.ratings, strict=True)
            for (end, ratings), image in zip(ends, display.images, strict=True):
                photos = f"the {len(ratings)} {end} rated photos"
                yield f"{trait}: {photos}, mean rating {ratings.mean():.3g}", image


def largest_errors(result: Any) -> Iterator[tuple[str, str, list[tuple[str, Any]]]]:
    """For each trait, yield the first model's title and the faces it got most wrong."""
    step = FaceMaskTransformer(size=192, margin=0.25)
    for trait, rows in _first_model(result):
        worst = rows.loc[(rows.predicted - rows.rated).abs().nlargest(_N_ERRORS).index]
        faces = [
            (
                f"Rated {row.rated:.3g}, predicted {row.predicted:.3g}",
                find_face(step, result.photos[row.Index]).pixels,
            )
            for row in worst.itertuples()
        ]
        yield trait, result.procedure.models[rows.preset.iloc[0]].title, faces


def _first_model(result: Any) -> Any:
    table = result.predictions
    return table[table.preset == table.preset.iloc[0]].groupby("trait", sort=False)
