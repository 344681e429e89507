"""Plot many masked faces on one page."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image, ImageOps

from .._core.validation import as_samples, check_integer, is_path
from .._landmarks.sources import split_sample
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._model.parts import face_step, find_face
from .._photo.photo import Photo, UnreadablePhotoError
from ._display import Display
from ._drawing import masked
from ._text import plain

_TILE_PIXELS = (128, 144)
_LINE_INCHES = 0.14
_BLANK = np.full((*_TILE_PIXELS[::-1], 3), 225, np.uint8)


@dataclass(eq=False, repr=False)
class ContactSheetDisplay(Display):
    """A page of masked faces with their names, to check a data set by eye.

    Create the display with :meth:`from_photos`.

    Parameters
    ----------
    images : sequence of uint8 arrays of shape (height, width, 3)
        The picture for each photo.
    names : sequence of str
        The caption of each photo.
    problems : sequence of str or None
        For each photo, "no face", "unreadable" or None.
    page, n_pages : int, default=1
        The number of this page, counted from 1, and the total number of pages.

    Attributes
    ----------
    ax_ : Axes
        The axes of the whole sheet.
    figure_ : Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from skimage.data import astronaut, coffee
    >>> sheet = ContactSheetDisplay.from_photos([astronaut(), coffee(), "lost.jpg"])
    >>> sheet.problems
    [None, 'no face', 'unreadable']
    """

    images: Sequence[np.ndarray]
    names: Sequence[str]
    problems: Sequence[str | None]
    _: KW_ONLY
    page: int = 1
    n_pages: int = 1

    @classmethod
    def from_photos(
        cls,
        photos: Any,
        *,
        model: Any = None,
        page: int = 1,
        per_page: int = 60,
        ax: Any = None,
    ) -> Self:
        """Draw the masks of one page of photos. No other photo is read.

        Parameters
        ----------
        photos : sequence of shape (n_photos,)
            Photos, as :class:`~sklearn_blbp.FaceMaskTransformer` takes them.
        model : Pipeline or fitted search, default=None
            Find the faces as this model does. A pipeline does not need to be fitted.
        page : int, default=1
            The page to draw, counted from 1. The display's ``n_pages`` is the last.
        per_page : int, default=60
            The number of photos on a page, up to 500.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : ContactSheetDisplay
        """
        samples = as_samples(photos)
        n_pages = math.ceil(len(samples) / check_integer("per_page", per_page, 1, 500))
        start = (check_integer("page", page, 1, n_pages) - 1) * per_page
        shown = slice(start, start + per_page)
        # Keep a margin around each face, to show what the mask leaves out.
        step = FaceMaskTransformer(margin=0.1) if model is None else face_step(model)
        images, problems = zip(*(_tile(step, s) for s in samples[shown]), strict=True)
        names = _names(samples)[shown]
        return cls(images, names, list(problems), page=page, n_pages=n_pages).plot(ax)

    def _draw(self, ax: Any) -> None:
        n_columns = min(len(self.images), math.ceil(math.sqrt(1.6 * len(self.images))))
        n_rows = math.ceil(len(self.images) / n_columns)
        captions = [plain(name, 18) for name in self.names]
        n_lines = max(caption["text"].count("\n") + 1 for caption in captions)
        width, height = 1.3, 1.46 + n_lines * _LINE_INCHES
        size = n_columns * width + 0.2, n_rows * height + 0.2
        (ax,) = self._make_panels(ax, 1, size)
        cells = zip(self.images, captions, self.problems, strict=True)
        for index, cell in enumerate(cells):
            row, column = divmod(index, n_columns)
            _draw_cell(ax, (column + 0.5) * width, row * height, *cell)
        ax.set(xlim=(0, n_columns * width), ylim=(n_rows * height, 0))
        ax.set_axis_off()
        if self.n_pages > 1:
            ax.set_title(f"Page {self.page} of {self.n_pages}", fontsize="medium")


def _draw_cell(
    ax: Any, x: float, top: float, image: np.ndarray, caption: Any, problem: str | None
) -> None:
    tile = ImageOps.pad(Image.fromarray(image), _TILE_PIXELS, color="white")
    bottom = top + 1.35
    ax.imshow(tile, extent=(x - 0.6, x + 0.6, bottom, top))
    ax.text(x, bottom + 0.03, "", ha="center", va="top", size=8).set(**caption)
    if problem:
        badge = {"facecolor": "firebrick", "edgecolor": "none"}
        ax.text(x, bottom - 0.15, problem, ha="center", c="white", size=9, bbox=badge)


def _tile(step: FaceMaskTransformer, sample: Any) -> tuple[np.ndarray, str | None]:
    try:
        return masked(find_face(step, sample)), None
    except UnreadablePhotoError:
        return _BLANK, "unreadable"
    except NoFaceError:
        photo = Image.fromarray(Photo(split_sample(sample)[0]).pixels(reduction=8))
        photo.thumbnail(_TILE_PIXELS)
        return np.asarray(photo), "no face"


def _names(samples: list[Any]) -> list[str]:
    """Name each photo by its file, and add the folders if two names are the same."""
    sources = (split_sample(sample)[0] for sample in samples)
    paths = [
        Path(source if is_path(source) else f"row {row}")
        for row, source in enumerate(sources)
    ]
    depth = 1 if len({path.name for path in paths}) == len(set(paths)) else 2
    return ["/".join(path.parts[-depth:]) for path in paths]
