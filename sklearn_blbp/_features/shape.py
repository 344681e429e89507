"""From faces to the shape of their landmarks."""

from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.base import TakesImages, Work
from .._core.records import Face
from .._core.validation import as_records, first_record
from .._landmarks.layouts import on_face


class FaceShapeTransformer(TransformerMixin, TakesImages):
    """Describe each face by its landmarks, free of position, size and tilt.

    This is a Procrustes alignment: the landmarks are centred, scaled to unit length,
    and rotated to lie closest to the mean shape of the training faces. Points on the
    hairline, hair, ears and neck are left out.

    Attributes
    ----------
    on_face_ : bool array of shape (n_landmarks,)
        True for the landmarks that are used.
    mean_shape_ : array of shape (n_used, 2)
        The mean of the training faces' centred, unit-length landmarks.

    See Also
    --------
    FaceMaskTransformer : Gives the faces.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> from sklearn_blbp import FaceMaskTransformer
    >>> faces = FaceMaskTransformer().fit_transform([astronaut()])
    >>> FaceShapeTransformer().fit_transform(faces).shape
    (1, 936)
    """

    _describes_shape = True
    _work = Work.LEARNT

    def _fit(self, X: Any) -> None:
        faces = as_records(X, Face, "FaceMaskTransformer")
        self.on_face_ = on_face(len(first_record(faces).landmarks))
        shapes = _unit_shapes(list(filter(None, faces)), self.on_face_)
        self.mean_shape_ = shapes.mean(axis=0).view(float).reshape(-1, 2)

    def transform(self, X: Any) -> np.ndarray:
        """Return the aligned x and y of each landmark.

        Parameters
        ----------
        X : sequence of Face, of shape (n_samples,)
            The output of :class:`FaceMaskTransformer`.

        Returns
        -------
        shapes : float32 array of shape (n_samples, 2 * n_used)
            A row is NaN for a photo with no face.
        """
        check_is_fitted(self)
        faces = as_records(X, Face, "FaceMaskTransformer")
        shapes = _unit_shapes(faces, self.on_face_)
        mean = np.ascontiguousarray(self.mean_shape_).view(complex)[:, 0]
        angles = np.angle(np.vecdot(shapes, mean))[:, np.newaxis]
        return (shapes * np.exp(1j * angles)).view(float).astype(np.float32)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns ``x0``, ``y0``, ``x1`` and so on, by landmark number."""
        check_is_fitted(self)
        used = np.flatnonzero(self.on_face_)
        return np.array([f"{axis}{i}" for i in used for axis in "xy"], object)


def _unit_shapes(faces: list[Face | None], used: np.ndarray) -> np.ndarray:
    """Centre and scale the landmarks as complex numbers, which are easy to rotate."""
    points = np.full((len(faces), len(used), 2), np.nan, np.float32)
    for row, face in enumerate(faces):
        if face is None:
            continue
        if len(face.landmarks) != len(used):
            raise ValueError(
                f"Shapes need one layout, but got faces with {len(used)} "
                f"and with {len(face.landmarks)} landmarks."
            )
        points[row] = face.landmarks
    shapes = points.view(np.complex64)[..., 0].compress(used, axis=1).astype(complex)
    shapes -= shapes.mean(axis=1, keepdims=True)
    plain = shapes.view(float)
    plain /= np.sqrt(np.vecdot(plain, plain))[:, np.newaxis]
    return shapes
