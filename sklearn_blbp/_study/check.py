"""Report on a set of photos before a long run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._core.validation import as_samples
from .._repeats.copies import group_copies
from .._repeats.people import guess_people, join_labels, same_label
from .inspection import FAULTS, Finding, inspect_photos

_N_EXAMPLES = 3


class FaceReport:
    """What :func:`check_faces` found. ``print`` gives a summary.

    Attributes
    ----------
    usable : bool array of shape (n_photos,)
        False for a photo that is unreadable or has no face. Filter X and y with it.
    groups : int array of shape (n_photos,)
        A label for :class:`~sklearn.model_selection.GroupKFold`. Copies, crops and
        likely photos of one person have the same label, and so do some strangers.
    duplicates : int array of shape (n_photos,)
        A label that is the same only for copies of one photo.
    status : array of str, of shape (n_photos,)
        "ok", or the photo's faults joined by ", ": "unreadable", "no face",
        "several faces", "too small" and "far from frontal".
    messages : array of str, of shape (n_photos,)
        The details, such as why a photo is unreadable. Empty where it is "ok".

    Examples
    --------
    >>> check_faces(["missing.jpg"]).status.tolist()
    ['unreadable']
    """

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = [finding._replace(thumbnail=None) for finding in findings]
        self.usable = np.array([finding.usable for finding in findings], bool)
        self.duplicates = group_copies([finding.thumbnail for finding in findings])
        self.groups = self.duplicates
        self.status = np.array([finding.status for finding in findings], object)
        self.messages = np.array([finding.message for finding in findings], object)

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row for each photo, in the order given.

        Returns
        -------
        table : DataFrame
            The columns are ``photo``, ``status``, ``message``, ``usable``,
            ``n_faces``, ``face_height``, ``yaw``, ``pitch``, ``group`` and
            ``duplicate``. The height is in the photo's pixels. Yaw is in degrees toward
            the viewer's right, and pitch in degrees downward: both are rough, and NaN
            for landmarks that came with the photo.
        """
        table = pd.DataFrame(self._findings).drop(columns="thumbnail")
        table.insert(3, "usable", self.usable)
        return table.assign(group=self.groups, duplicate=self.duplicates)

    def __repr__(self) -> str:
        names = np.array([finding.photo for finding in self._findings], object)
        lines = [f"Usable photos: {self.usable.sum()} of {len(names)}"]
        for fault in FAULTS:
            if rows := [i for i, status in enumerate(self.status) if fault in status]:
                shown = [f"{names[i]}: {self.messages[i]}" for i in rows[:_N_EXAMPLES]]
                lines += _section(fault.capitalize(), len(rows), shown)
        if shared := np.flatnonzero(np.bincount(self.duplicates) > 1).tolist():
            shown = [_copies(names[self.duplicates == g]) for g in shared[:_N_EXAMPLES]]
            lines += _section("Groups of duplicates", len(shared), shown)
        return "\n".join(lines)


def _section(title: str, count: int, examples: list[str]) -> list[str]:
    rest = [f"and {count - len(examples)} more"] if count > len(examples) else []
    return [f"{title}: {count}", *(f"  {line}" for line in examples + rest)]


def _copies(names: np.ndarray) -> str:
    rest = f" ({len(names)} in all)" if len(names) > _N_EXAMPLES else ""
    return " = ".join(names[:_N_EXAMPLES]) + rest


def check_faces(photos: Any, n_jobs: int | None = None, verbose: int = 0) -> FaceReport:
    """Find the photos that are unusable or doubtful, and group those of one person.

    A photo that is "unreadable" or has "no face" is not usable. The other faults are
    warnings, and such photos stay usable, because a pipeline can rate them:

    - "several faces": the largest is used, which may not be the one that was rated.
    - "too small": the face is under 64 pixels high, so its skin has little texture.
    - "far from frontal": the head is turned by over 25 degrees to a side, or by over
      30 up or down.

    Copies of a photo are listed as duplicates, even if resized, re-encoded, made grey,
    turned by quarters or mirrored. ``groups`` is wider: it also joins crops, edits and
    faces that are more alike than chance allows. Keep each group in one fold, or a
    model is scored on people whom it has seen. The groups identify nobody.

    The landmarks stay in this process's cache, so a later ``fit`` reuses them.

    Parameters
    ----------
    photos : sequence of shape (n_photos,)
        Paths, arrays, PIL images or ``(photo, landmarks)`` pairs, as for
        :class:`FaceMaskTransformer`. Landmarks that cannot be used make their photo
        "unreadable".
    n_jobs : int or None, default=None
        The number of threads that work on photos. -1 uses every core.
    verbose : int, default=0
        Above 0, a progress bar shows on standard error.

    Returns
    -------
    report : FaceReport

    See Also
    --------
    flag_unusual : Finds the faces that are unlike a model's training faces.

    Examples
    --------
    >>> from skimage.data import astronaut, coffee
    >>> report = check_faces([astronaut(), coffee(), astronaut()[:, ::-1]])
    >>> report.usable.tolist(), report.groups.tolist()
    ([True, False, True], [0, 1, 0])
    >>> print(report)
    Usable photos: 2 of 3
    No face: 1
      the image in row 1: no face was found
    Groups of duplicates: 1
      the image in row 0 = the image in row 2
    """
    samples = as_samples(photos)
    report = find_faults(samples, n_jobs, verbose)
    if len(usable := np.flatnonzero(report.usable)):
        people = guess_people([samples[row] for row in usable], n_jobs)
        report.groups = join_labels(report.duplicates, usable[same_label(people)])
    return report


def find_faults(photos: Any, n_jobs: int | None, verbose: int) -> FaceReport:
    """Check the photos as ``check_faces`` does, but group only their copies."""
    return FaceReport(inspect_photos(photos, n_jobs, verbose, thumbnails=True))
