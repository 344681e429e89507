"""Plot what each region of a face adds to its rating."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.colors import CenteredNorm

from .._model.explanation import Explanation, explain_rating
from ._display import Display
from ._drawing import show_image, show_map


@dataclass(eq=False, repr=False)
class ContributionDisplay(Display):
    """A map of where a face gains and loses rating, beside the face.

    The unit is rating points for each 1% of the face's area: a patch of that size
    with the value 0.02 raises the rating by 0.02. The map's title lists the terms that
    add up to the rating. The map describes the model, and does not show what the raters
    looked at. Create the display with :meth:`from_estimator`.

    Parameters
    ----------
    explanation : Explanation
        The result of :func:`~sklearn_blbp.explain_rating`.

    Attributes
    ----------
    axes_ : array of two Axes
        The face and the map.
    figure_ : Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn_blbp import datasets, make_blbp_pipeline
    >>> faces = datasets.make_rated_faces(10, random_state=0)
    >>> model = make_blbp_pipeline().fit(faces.data[1:], faces.target[1:])
    >>> display = ContributionDisplay.from_estimator(model, faces.data[0])
    >>> display.explanation.rating == float(model.predict(faces.data[:1])[0])
    True
    """

    explanation: Explanation

    @classmethod
    def from_estimator(
        cls, model: Any, photo: Any, *, target: int | str = 0, ax: Any = None
    ) -> Self:
        """Draw what each region of one photo contributes to a model's prediction.

        Parameters
        ----------
        model : Pipeline or search
            A fitted pipeline that is built like one of the presets.
        photo : path, array or PIL image
            One photo, or a pair of a photo and its landmarks.
        target : int or str, default=0
            The number or the name of the trait to explain, if there were several.
        ax : Axes or sequence of two Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : ContributionDisplay
        """
        return cls(explain_rating(model, photo, target=target)).plot(ax)

    def _draw(self, ax: Any) -> None:
        on_face, on_map = self._make_panels(ax, 2, (8.6, 4.1))
        face, rating, baseline, shape, contributions, other, _ = self.explanation

        texture = contributions.sum()
        title = f"Predicted rating: {rating:.2f}"
        if not np.isclose(baseline + shape + texture, rating, rtol=1e-3, atol=5e-3):
            title += f" (clipped from {baseline + shape + texture:.2f})"
        show_image(on_face, face.pixels, title)

        terms = [f"Baseline {baseline:.2f}", f"regions {texture:+.2f}"]
        if shape:
            terms.insert(1, f"shape {shape:+.2f}")
        if other:
            terms.append(f"other {other:+.2f}")
        density = contributions * face.mask.sum() / 100
        # Clip the colours, or one small, strong block would make all the others pale.
        sizes = np.abs(density[density != 0])
        reach = np.quantile(sizes, 0.99) if sizes.size else 1
        title = ",\n".join(terms).replace("-", "\N{MINUS SIGN}")
        image = show_map(on_map, face, density, title, CenteredNorm(0, reach))
        label = "Rating points per 1% of the face's area"
        on_map.figure.colorbar(image, ax=on_map, label=label, extend="both")
