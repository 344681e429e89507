"""From photos to aligned, masked faces."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._core.base import ImageTransformer
from .._core.disk_cache import cache_folder
from .._core.threads import job_threads
from .._core.validation import (
    as_output,
    as_samples,
    check_choice,
    check_integer,
    check_number,
    describe,
)
from .._landmarks.models import MODELS, choose_model
from .._landmarks.sources import (
    FunctionLandmarker,
    Landmarker,
    ModelLandmarker,
    split_sample,
)
from .._photo.photo import UnreadablePhotoError
from .face_store import Recipe, get_faces


class NoFaceError(ValueError):
    """No face was found in one or more photos."""


class FaceMaskTransformer(ImageTransformer):
    """Find the face in each photo, align it, and mask hair and background.

    Of several faces, the largest is taken. A photo's result does not depend on the
    other photos, and is cached in memory by the photo's content, so that a search
    reads and landmarks it once.

    Parameters
    ----------
    size : int or None, default=128
        The face's height in pixels, from 8 to 4096. None keeps each face at its own
        size, as the paper does.
    on_no_face : {"raise", "nan"}, default="raise"
        "raise" gives one :class:`NoFaceError` that names every photo without a face.
        "nan" gives None for them: later steps ignore those rows in ``fit``, and
        predict NaN.
    memory : str, path, joblib.Memory or None, default=None
        A folder in which to keep the faces across runs and processes. Nothing is
        written unless it is set.
    n_jobs : int or None, default=None
        The number of threads that work on photos. -1 uses every core.
    verbose : int, default=0
        Above 0, a progress bar shows on standard error.
    margin : float, default=0
        The border to keep around the outline, from 0 to 1 face heights.
    landmarker : {"auto", "face_mesh", "face_landmarker"} or callable, default="auto"
        A MediaPipe model, or your own function. "auto" is "face_mesh" on Python 3.11
        and 3.12, and "face_landmarker" on later versions. A function gets an RGB array,
        and returns the (n, 2) landmarks in pixels or None. Its faces are not kept in
        ``memory``. This parameter is ignored for photos that bring their own landmarks.

    Attributes
    ----------
    landmarker_ : str
        The MediaPipe model that ``fit`` chose and ``transform`` keeps using, or
        "own" for a callable or for landmarks that came with the photos.
    fingerprints_ : uint8 array of shape (n_faces, 64), or None
        The brightness of each training face on an 8×8 grid, by which
        :func:`evaluate_study` recognises a fitted model's own photos. Only
        ``fit_transform``, which a pipeline calls, records them.

    See Also
    --------
    check_faces : Reports on each photo before a long run.
    read_landmarks : Reads a file of landmarks.
    FaceRegionTransformer : Cuts one region out of each face.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> (face,) = FaceMaskTransformer().fit_transform([astronaut()])
    >>> len(face.pixels), face.landmarks.shape
    (128, (468, 2))
    """

    fingerprints_: np.ndarray | None = None
    _record_name = "face"
    _free_parameters = ("on_no_face", "memory", "n_jobs", "verbose")
    _format_1_ = False  # True in a model loaded from format 1, until it is refitted.

    def __init__(
        self,
        size: int | None = 128,
        on_no_face: str = "raise",
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        *,
        margin: float = 0,
        landmarker: str | Callable[[np.ndarray], Any] = "auto",
    ) -> None:
        self.size = size
        self.on_no_face = on_no_face
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.margin = margin
        self.landmarker = landmarker

    def __sklearn_clone__(self) -> Self:
        # The cache knows a callable by its identity, so clones share it.
        clone = super().__sklearn_clone__()
        clone.landmarker = self.landmarker
        return clone

    def _fit(self, X: Any) -> None:
        """Choose the landmark model. No photo is read."""
        self._check_parameters()
        have_landmarks = all(split_sample(s)[1] is not None for s in as_samples(X))
        if callable(self.landmarker) or have_landmarks:
            self.landmarker_ = "own"
        else:
            is_auto = self.landmarker == "auto"
            self.landmarker_ = choose_model(None) if is_auto else self.landmarker
        self._format_1_, self.fingerprints_ = False, None

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return the faces as :meth:`transform` does."""
        faces = self.fit(X).transform(X)
        self.fingerprints_ = np.array([face._fingerprint for face in faces if face])
        return faces

    def transform(self, X: Any) -> np.ndarray:
        """Return the face of each photo.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            Photos: paths, RGB or grey arrays, or PIL images, in any mix of sizes. A
            pair ``(photo, landmarks)`` brings its own landmarks, as an (n, 2) array
            or the path of a file.

        Returns
        -------
        faces : array of Face, of shape (n_samples,)
            A Series, with its index, if X came from pandas.
        """
        self._check_fitted()
        self._check_parameters()
        samples = [split_sample(sample) for sample in as_samples(X)]
        needs_landmarker = any(landmarks is None for _, landmarks in samples)
        landmarker = self._choose_landmarker() if needs_landmarker else None
        recipe = Recipe(
            landmarker,
            self.size and int(self.size),
            float(self.margin),
            cache_folder(self.memory),
            self._format_1_,
        )
        faces = get_faces(samples, recipe, job_threads(self.n_jobs), bool(self.verbose))
        self._report_failures(faces, samples)
        return as_output(faces, X)

    def _check_parameters(self) -> None:
        if self.size is not None:
            check_integer("size", self.size, 8, 4096)
        check_number("margin", self.margin, 0, 1)
        check_choice("on_no_face", self.on_no_face, ("raise", "nan"))
        if not callable(self.landmarker):
            check_choice("landmarker", self.landmarker, ("auto", *MODELS))
        cache_folder(self.memory)
        job_threads(self.n_jobs)

    def _choose_landmarker(self) -> Landmarker:
        if callable(self.landmarker):
            return FunctionLandmarker(self.landmarker, id(self.landmarker))
        fitted, model = self.landmarker_, choose_model(self.landmarker_)
        if model != fitted:
            is_own = fitted == "own"
            advice = "pass (photo, landmarks) pairs" if is_own else "use Python 3.12"
            warnings.warn(
                f"This step was fitted with {fitted!r} landmarks, and has to use "
                f"{model!r} now. Predictions will be less accurate: {advice}, or "
                "fit again.",
                stacklevel=3,
            )
        return ModelLandmarker.named(model)

    def _report_failures(
        self, faces: list[Any], samples: list[tuple[Any, Any]]
    ) -> None:
        unreadable = faceless = ""
        for row, face in enumerate(faces):
            if isinstance(face, str):
                unreadable += f"\n  {describe(samples[row][0], row)}: {face}"
            elif face is None and self.on_no_face == "raise":
                faceless += f"\n  {describe(samples[row][0], row)}"
        messages = [f"These photos cannot be read:{unreadable}"] if unreadable else []
        if faceless:
            messages.append(
                "No face was found in these photos. Remove them, or set "
                f"on_no_face='nan':{faceless}"
            )
        if messages:
            error = UnreadablePhotoError if unreadable else NoFaceError
            raise error("\n".join(messages))
