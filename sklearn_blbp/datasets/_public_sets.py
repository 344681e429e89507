"""Load local copies of public sets of rated faces. Nothing is downloaded."""

import os
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from .._core.messages import some_of
from ._rated_faces import load_rated_faces, with_frame_keys

_SCUT = "SCUT-FBP5500"
_SCUT_FOLDS = "train_test_files/5_folders_cross_validations_files"
_SCUT_60_40 = "train_test_files/split_of_60%training and 40%testing"
_LONDON = "the Face Research Lab London Set"


def load_scut_fbp5500(folder: str | os.PathLike[str]) -> Bunch:
    """Load SCUT-FBP5500: 5,500 faces, each rated from 1 to 5 by 60 people.

    The set [1]_ is for non-commercial research only.

    Parameters
    ----------
    folder : str or path-like
        The unpacked set, which holds ``Images`` and ``train_test_files``.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        As from :func:`load_rated_faces`, with the mean ratings only, and with:

        group : ndarray of str, of shape (n_photos,)
            AF, AM, CF or CM: Asian or Caucasian, female or male. Also in `frame`.
        cv : list of (train, test) pairs of index arrays
            The official five folds, to pass as ``cv`` to scikit-learn.
        split_60_40 : (train, test) pair of index arrays
            The official single split.
        landmark_files : ndarray of str, of shape (n_photos,)
            The path of each photo's ``.pts`` file. These files are not opened.

    References
    ----------
    .. [1] Liang, Lin, Jin, Xie and Li, ICPR 2018.

    Examples
    --------
    >>> faces = load_scut_fbp5500("SCUT-FBP5500_v2")  # doctest: +SKIP
    >>> [len(test) for train, test in faces.cv]  # doctest: +SKIP
    [1100, 1100, 1100, 1100, 1100]
    """
    folder = Path(folder).expanduser()
    faces = load_rated_faces(
        _part(folder, "Images", _SCUT),
        _part(folder, "train_test_files/All_labels.txt", _SCUT),
        scale=(1, 5),
    )
    stems = [Path(path).stem for path in faces.data]
    positions = {stem: position for position, stem in enumerate(stems)}

    def split(pattern: str) -> tuple[np.ndarray, np.ndarray]:
        train = _part(folder, pattern.format("train"), _SCUT)
        test = _part(folder, pattern.format("test"), _SCUT)
        return _listed_in(train, positions), _listed_in(test, positions)

    faces.frame["group"] = [stem[:2] for stem in stems]
    faces.cv = [
        split(f"{_SCUT_FOLDS}/cross_validation_{fold}/{{}}_{fold}.txt")
        for fold in range(1, 6)
    ]
    faces.split_60_40 = split(f"{_SCUT_60_40}/{{}}.txt")
    faces.landmark_files = np.array(
        [str(folder / "facial landmark" / f"{stem}.pts") for stem in stems], object
    )
    return with_frame_keys(faces)


def load_london(folder: str | os.PathLike[str]) -> Bunch:
    """Load the Face Research Lab London Set: 102 faces, rated from 1 to 7.

    The set [1]_ is licensed under CC BY 4.0.

    Parameters
    ----------
    folder : str or path-like
        The folder that holds ``neutral_front``, ``london_faces_ratings.csv`` and
        ``london_faces_info.csv``.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        As from :func:`load_rated_faces`. `rater_scores` has a column for each
        rater, and `frame` has the columns of the info file: ``face_id``,
        ``face_age``, ``face_sex`` and ``face_eth``. `rater_frame` has ``rater_sex``,
        ``rater_sexpref`` and ``rater_age``. Each of these columns is a key too.

    References
    ----------
    .. [1] DeBruine and Jones, 2017. :doi:`10.6084/m9.figshare.5047666`

    Examples
    --------
    >>> faces = load_london("london")  # doctest: +SKIP
    >>> faces.rater_scores.shape  # doctest: +SKIP
    (102, 2513)
    """
    folder = Path(folder).expanduser()
    images = _part(folder, "neutral_front", _LONDON)
    info_file = _part(folder, "london_faces_info.csv", _LONDON)
    faces = load_rated_faces(
        images,
        _part(folder, "london_faces_ratings.csv", _LONDON),
        scale=(1, 7),
        photo_table=info_file,
    )
    if unknown := [Path(x).name for x in faces.data[faces.frame.isna().all(axis=1)]]:
        raise ValueError(
            f"'{info_file}' has no face_id for {some_of(unknown)}. Restore the "
            "published file."
        )
    faces.update({label: x.to_numpy() for label, x in faces.rater_frame.items()})
    return faces


def _part(folder: Path, name: str, set_name: str) -> Path:
    if not (folder / name).exists():
        raise FileNotFoundError(
            f"'{folder}' has no '{name}'. Give the folder of an unpacked copy of "
            f"{set_name}, laid out as its makers publish it."
        )
    return folder / name


def _listed_in(split_file: Path, positions: dict[str, int]) -> np.ndarray:
    lines = split_file.read_text(encoding="utf-8-sig").splitlines()
    stems = [Path(line.split()[0]).stem for line in lines if line.strip()]
    if unknown := [stem for stem in stems if stem not in positions]:
        raise ValueError(
            f"'{split_file}' lists photos that All_labels.txt does not: "
            f"{some_of(unknown)}. Take both files from the same release of {_SCUT}."
        )
    return np.array([positions[stem] for stem in stems], dtype=np.intp)
