"""The plots of a ``StudyResult``, on figures that pyplot knows nothing of."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Polygon
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull

from ..._landmarks.layouts import LAYOUTS, outline
from ..._mask.face_mask import FaceMaskTransformer
from ..._model.parts import find_face
from ...plots import BlockCountDisplay, RatingDisplay
from ...plots._text import add_legend, plain

_N_ERRORS = 6


def _panels(
    n_panels: int, size: tuple[float, float], most: int = 3
) -> tuple[Figure, Any]:
    n_columns = 2 if (n_panels, most) == (4, 3) else min(n_panels, most)
    n_rows = math.ceil(n_panels / n_columns)
    figure = Figure((size[0] * n_columns, size[1] * n_rows), layout="constrained")
    return figure, [
        figure.add_subplot(n_rows, n_columns, i + 1) for i in range(n_panels)
    ]


def _title(ax: Any, *lines: str) -> None:
    text = "\n".join(plain(line, 34)["text"] for line in lines)
    ax.set_title("", fontsize="medium").set(**plain(text, 200))


def predictions(result: Any) -> Figure:
    """Draw predicted against rated, for each trait and model."""
    parts = result.predictions.groupby(["trait", "preset"], sort=False)
    figure, axes = _panels(len(parts), (3.1, 3.55) if len(parts) > 2 else (4.4, 4.5))
    for ax, ((trait, preset), rows) in zip(axes, parts, strict=True):
        groups = rows["group"].to_numpy() if "group" in rows else None
        RatingDisplay.from_predictions(rows.rated, rows.predicted, groups, ax=ax)
        _title(ax, f"{trait}, {preset}", ax.get_title())
    return figure


def block_counts(result: Any) -> Figure:
    """Draw the paper's search."""
    figure, (ax,) = _panels(1, (6.4, 3.6))
    BlockCountDisplay.from_search(result.block_counts, ax=ax)
    _title(ax, "The paper's pipeline")
    return figure


def learning_curves(result: Any) -> Figure:
    """Draw r by the number of training photos, under each trait's ceiling."""
    parts = result.learning_curve.groupby("trait", sort=False)
    figure, axes = _panels(len(parts), (3.1, 2.7) if len(parts) > 2 else (4.6, 3.3))
    overall = result.figures[result.figures.group == "all"]
    for ax, (trait, rows) in zip(axes, parts, strict=True):
        lines = {
            preset: ax.plot(curve.n_photos, curve.pearson, marker="o")[0]
            for preset, curve in rows.groupby("preset", sort=False)
        }
        ceiling = overall[overall.trait == trait].iloc[0].get("ceiling", np.nan)
        if not np.isnan(ceiling):
            lines["ceiling"] = ax.axhline(ceiling, color="grey", linestyle="--", lw=1)
        ax.set(xlabel="Training photos", ylabel="Pearson's r", xlim=(0, None))
        ax.set_ylim(min(ax.get_ylim()[0], 0), 1.03)
        add_legend(ax, [*lines.values()], [*lines])
        _title(ax, trait)
    return figure


def maps(result: Any) -> Figure:
    """Draw the mean size of the contributions on a schematic face."""
    figure, axes = _panels(len(result.maps), (3.1, 2.9))
    for ax, (names, (sizes, landmarks)) in zip(axes, result.maps.items(), strict=True):
        density = gaussian_filter(sizes, len(sizes) / 100)
        image = ax.imshow(density, cmap="Blues", vmin=0)
        bar = figure.colorbar(image, ax=ax, shrink=0.8)
        bar.set_label("Rating points per 1% of the face", size="small")
        _sketch(ax, landmarks)
        _title(ax, ", ".join(names))
        ax.set_axis_off()
    return figure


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


def largest_errors(result: Any) -> Figure:
    """Draw the faces that the first model got most wrong on the first trait."""
    _, rows = next(iter(result.predictions.groupby(["trait", "preset"], sort=False)))
    worst = rows.loc[(rows.predicted - rows.rated).abs().nlargest(_N_ERRORS).index]
    figure, axes = _panels(len(worst), (1.55, 2.2), _N_ERRORS)
    for ax, (index, row) in zip(axes, worst.iterrows(), strict=True):
        if (photo := result.photos[index]) is None:
            raise ValueError(
                "show_faces needs the photos, and a pickled result keeps only paths."
            )
        ax.imshow(find_face(FaceMaskTransformer(margin=0.25), photo).pixels)
        _title(ax, f"Rated {row.rated:.3g}", f"Predicted {row.predicted:.3g}")
        ax.set_axis_off()
    return figure
