"""Leave out the photos that a fitted model has seen, before it is scored."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._model.parts import offers_of, photo_input
from .._model.views import trace_views
from .._repeats.crops import have_copies
from .._repeats.look_alikes import have_look_alikes
from .rated_photos import RatedPhotos

_BATCH = 1000


def without_training_photos(study: RatedPhotos, models: dict[str, Any]) -> RatedPhotos:
    """Leave out copies of training photos, and mark other photos of their people."""
    for model in models.values():
        check_is_fitted(model)
        batches = gen_batches(len(study.photos), _BATCH)
        is_seen, is_alike = np.hstack([_repeats(model, study, b) for b in batches])
        study = replace(study, is_alike=study.is_alike | is_alike)
        reason = "the model was fitted on it, or on a photo very like it"
        study = study.without(np.where(is_seen, reason, ""))
        if is_seen.any() and len(study.photos) < 3:
            raise ValueError(
                f"The model was fitted on {is_seen.sum()} of these {len(is_seen)} "
                "photos, so its figures would mean nothing. Give photos that it has "
                "not seen, or cross-validate its preset."
            )
    return study


def _repeats(model: Any, study: RatedPhotos, rows: slice) -> np.ndarray:
    """Mark which photos are copies of training photos, and which look like them."""
    photos = study.photos.iloc[rows].tolist()
    is_alike = np.zeros(len(photos), bool)
    if known := offers_of(model).training_faces():
        features, _ = trace_views(model, study.input_for(model)[rows])
        new = np.nan_to_num(known.as_rows(features))
        is_alike = have_look_alikes(new, known.rows)
    step, _ = photo_input(model)
    if step is None or step.fingerprints_ is None:
        # Copies cannot be told from other photos of a person, so both are left out.
        return np.stack([is_alike, is_alike])
    return np.stack([have_copies(step.transform(photos), step.fingerprints_), is_alike])
