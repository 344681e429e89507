"""What a study found."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.model_selection import GridSearchCV

from .._core.files import atomic_write
from .._core.validation import is_path
from .._landmarks.sources import split_sample
from .drivers import ContributionMap
from .procedure import Procedure
from .wording import methods, summary


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """The tables of :func:`evaluate_study`. ``print`` gives the result in words.

    In each table, ``preset`` names the model. A table that does not apply is empty.
    The result is plain data: a pickled copy holds no model and no photo's pixels.

    Attributes
    ----------
    figures : DataFrame
        A row for each ``group``, ``trait`` and ``preset``, with the columns of
        :func:`evaluate_predictions`. ``coverage`` is the share of ratings that the
        model's 90% interval held.
    predictions : DataFrame
        A row for each photo, trait and preset: ``path``, ``rated``, ``predicted``,
        ``fold``, ``person``, and the interval's ``low`` and ``high``.
    comparisons : DataFrame
        The ``difference`` in Pearson's r of ``preset`` less ``versus``, with its 95%
        interval.
    reliability : DataFrame
        For each trait: ICC(2,1), ICC(2,k), Cronbach's alpha, ICC(1,1), ICC(1,k) and
        the split-half reliability. The first three need to know who rated.
    raters : DataFrame
        Each rater's ``agreement`` with the mean of the others, and a ``flag``:
        "reversed", "low", "constant" or none.
    more_raters : DataFrame
        The ``reliability`` and the ``ceiling`` of r with up to four times the ratings.
    learning_curve : DataFrame
        Pearson's r by the number of training photos.
    views : DataFrame
        Each view's ``share`` of the variance of the predictions.
    left_out : DataFrame
        Each ``photo`` that was not used, and the ``reason``.
    block_counts : GridSearchCV or None
        The paper's search over block counts, without refit, if its preset was used.
    maps : dict
        For each (trait, preset), the mean size of the contributions over the face.
    procedure : namedtuple
        How the study was run, such as the number of folds and the seed.
    photos : Series
        The photos that were used, for ``show_faces``. Pickling keeps only their paths.
    """

    figures: pd.DataFrame
    predictions: pd.DataFrame
    comparisons: pd.DataFrame
    reliability: pd.DataFrame
    raters: pd.DataFrame
    more_raters: pd.DataFrame
    learning_curve: pd.DataFrame
    views: pd.DataFrame
    left_out: pd.DataFrame
    block_counts: GridSearchCV | None
    maps: dict[tuple[str, str], ContributionMap]
    procedure: Procedure
    photos: pd.Series

    @property
    def methods(self) -> str:
        """A paragraph of methods, with the versions and the seed."""
        return methods(self)

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, show_faces: bool = False
    ) -> str:
        """Make a report: one page that opens offline and prints well.

        Parameters
        ----------
        path : str or path, default=None
            The file to write, if any.
        show_faces : bool, default=False
            Whether to add the faces with the largest errors. Otherwise it has none.

        Returns
        -------
        html : str
        """
        from .report import render  # Slow to import, and only a report needs it.

        html = render(self, show_faces)
        if path is not None:
            with atomic_write(Path(path).expanduser()) as file:
                file.write(html.encode())
        return html

    def __repr__(self) -> str:
        return "\n".join(summary(self))

    def __getstate__(self) -> dict[str, Any]:
        sources = self.photos.map(lambda photo: split_sample(photo)[0])
        return vars(self) | {"photos": sources.where(sources.map(is_path), None)}
