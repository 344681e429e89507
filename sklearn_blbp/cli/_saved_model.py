"""Load the model that a command names."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from .._model.parts import face_step, unwrap
from .._saving.persistence import load_model


def load_pipeline(path: Path) -> Any:
    """Return a fitted pipeline from photos to ratings, set to use every core."""
    saved = load_model(path)
    with suppress(ValueError):
        step, model = face_step(saved), unwrap(saved)
        if hasattr(step, "landmarker_") and hasattr(model, "predict"):
            step.set_params(n_jobs=-1, verbose=0)
            return model
    raise ValueError(
        f"'{path}' does not hold a fitted pipeline from photos to ratings. Make one "
        "with 'sklearn-blbp fit'."
    )
