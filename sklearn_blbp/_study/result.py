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
from . import findings, methods
from .drivers import ContributionMap
from .procedure import Procedure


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
        interval and a ``verdict``. The interval is adjusted for ``n_comparisons``.
    group_differences : DataFrame
        The ``difference`` of ``group`` less ``versus`` in each ``measure``, which is
        "mean_rating", "pearson" or "bias", with its 95% interval and a ``verdict``.
    reliability : DataFrame
        For each trait: the ``reliability`` of the mean ratings with its 95% interval,
        the ICCs, Cronbach's alpha, and each source's share of the variance. ICC(2) and
        alpha need to know who rated. ``split_half`` repeats ``reliability``.
    raters : DataFrame
        Each rater's ``agreement`` with the mean of the others, and a ``flag``, which is
        "reversed", "low", "constant" or empty. ``power`` is the chance that the rater
        would have been flagged for answering at random.
    more_raters : DataFrame
        The ``reliability`` and the ``ceiling`` of r with up to four times the ratings.
    learning_curve : DataFrame
        Pearson's r by the number of training photos.
    views : DataFrame
        Each view's ``share`` of the variance of the predictions.
    left_out : DataFrame
        Each ``photo`` that was not used, and the ``reason``.
    omitted : DataFrame
        The ratings that the reader left out, such as by a filter, counted by reason.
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
    group_differences: pd.DataFrame
    reliability: pd.DataFrame
    raters: pd.DataFrame
    more_raters: pd.DataFrame
    learning_curve: pd.DataFrame
    views: pd.DataFrame
    left_out: pd.DataFrame
    omitted: pd.DataFrame
    block_counts: GridSearchCV | None
    maps: dict[tuple[str, str], ContributionMap]
    procedure: Procedure
    photos: pd.Series

    @property
    def methods(self) -> str:
        """A paragraph of methods, with the versions and the seed."""
        return methods.paragraph(self)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        show_faces: bool = False,
        title: str | None = None,
    ) -> str:
        """Make a report: one page that opens offline and prints well.

        Parameters
        ----------
        path : str or path, default=None
            The file to write, if any.
        show_faces : bool, default=False
            Whether to add the average high and low faces, and the faces with the
            largest errors. Otherwise the report shows no face.
        title : str, default=None
            The study's name. By default, the name of the file of ratings.

        Returns
        -------
        html : str
        """
        from .report import render  # Slow to import, and only a report needs it.

        if show_faces and self.photos.isna().any():
            raise ValueError(
                "show_faces needs the photos, and a pickled result keeps only paths."
            )
        source = self.procedure.source.source
        usual = f"Predicting the ratings {f'in {source}' if source else 'of faces'}"
        html = render(self, title or usual, show_faces)
        if path is not None:
            with atomic_write(Path(path).expanduser()) as file:
                file.write(html.encode())
        return html

    def __repr__(self) -> str:
        return "\n".join(findings.summary(self))

    def __getstate__(self) -> dict[str, Any]:
        sources = self.photos.map(lambda photo: split_sample(photo)[0])
        return vars(self) | {"photos": sources.where(sources.map(is_path), None)}
