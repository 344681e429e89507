import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    FaceMaskTransformer,
    FaceShapeTransformer,
    explain_rating,
    make_blbp_pipeline,
)

CHEEK, OTHER_CHEEK, FOREHEAD, CHIN = 205, 425, 151, 199
VARIANTS = [
    ("paper", {}),
    (
        "paper",
        {
            "blocknearestscoreregressor__rescale": True,
            "blockhistogramtransformer__mirror": True,
        },
    ),
    ("accurate", {}),
    (
        "accurate",
        {
            "featureunion__head": "drop",
            "featureunion__transformer_weights": {"shape": 0.5},
            "featureunion__eyes__transformer__blocks__n_blocks": (2, 5),
            "featureunion__mouth__transformer__blocks__mirror": False,
        },
    ),
]


@pytest.mark.parametrize(("preset", "parameters"), VARIANTS)
def test_parts_add_up_to_the_prediction(rated, preset, parameters):
    ratings = np.column_stack([rated.portrait, rated.target])
    model = (
        make_blbp_pipeline(preset)
        .set_params(**parameters)
        .fit(rated.data[1:], ratings[1:])
    )
    why = explain_rating(model, rated.data[0], target=1)
    assert why.rating == model.predict(rated.data[:1])[0, 1]
    assert why.baseline + why.shape + why.contributions.sum() == pytest.approx(
        why.rating, abs=1e-3
    )
    assert (why.shape != 0) == (preset == "accurate")


@pytest.mark.parametrize("preset", ["paper", "accurate"])
@pytest.mark.parametrize(
    ("cheek", "other_cheek"), [(CHEEK, OTHER_CHEEK), (OTHER_CHEEK, CHEEK)]
)
def test_a_blemish_moves_its_own_region(rated, preset, cheek, other_cheek):
    clearest = np.argmax(np.where(rated.portrait == 0, rated.target, 0))
    others = np.arange(60) != clearest
    model = make_blbp_pipeline(preset).fit(rated.data[others], rated.target[others])
    photo = rated.data[clearest]
    landmarks = landmarks_in_photo(
        face_of(photo)
    )  # Held still, so that only the skin differs.
    x, y = landmarks[cheek].astype(int)
    blemished = photo.copy()
    spots = np.random.default_rng(0).random((24, 24)) < 0.2
    blemished[y - 12 : y + 12, x - 12 : x + 12][spots] //= 2

    before, after = (
        explain_rating(model, (pixels, landmarks)) for pixels in (photo, blemished)
    )

    def change_at(landmark):
        x, y = before.face.landmarks[landmark].astype(int)
        return (after.contributions - before.contributions)[
            y - 10 : y + 10, x - 10 : x + 10
        ].sum()

    assert change_at(cheek) < 0
    assert (
        max(abs(change_at(far)) for far in (other_cheek, FOREHEAD, CHIN))
        < -change_at(cheek) / 4
    )


def test_other_pipelines_are_refused(rated):
    model = make_pipeline(FaceMaskTransformer(), FaceShapeTransformer(), Ridge()).fit(
        rated.data, rated.target
    )
    with pytest.raises(ValueError, match="like the presets"):
        explain_rating(model, rated.data[0])
