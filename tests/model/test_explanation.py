import numpy as np
import pandas as pd
import pytest
from helpers import face_of, landmarks_in_photo
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from sklearn_blbp import (
    FaceMaskTransformer,
    FaceShapeTransformer,
    KernelRidgeCV,
    explain_rating,
    flag_unusual,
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


class Brightness(TransformerMixin, BaseEstimator):
    """A user's view of the upper and the lower half."""

    def __init__(self, has_grid=False):
        self.has_grid = has_grid

    def fit(self, X, y=None):
        self.grid_ = (2, 1) if self.has_grid else None
        return self

    def transform(self, X):
        halves = [np.array_split(face.pixels, 2) for face in X]
        return np.array([[half.mean() / 20 for half in face] for face in halves])


@pytest.mark.parametrize("has_grid", [False, True])
def test_a_users_view_is_not_counted_as_shape(rated, has_grid):
    model = make_blbp_pipeline("accurate")
    model[1].transformer_list.append(("light", Brightness(has_grid)))
    model.fit(rated.data[1:], rated.data[1:].mean(axis=(1, 2, 3)) / 20)
    why = explain_rating(model, rated.data[0])
    assert abs(why.views["light"]) > 0.05
    assert why.shape == why.views["shape"]
    assert why.other == (0 if has_grid else why.views["light"])
    total = why.baseline + why.shape + why.other + why.contributions.sum()
    assert total == pytest.approx(why.rating, abs=1e-3)


def test_photos_beside_other_columns(rated, rated_paths):
    table = pd.DataFrame({"age": np.arange(60) % 7, "photo": rated_paths, "note": "x"})
    ratings = pd.DataFrame({"who": rated.portrait, "liking": rated.target + table.age})
    columns = [
        ("age", StandardScaler(), ["age"]),
        ("photo", make_blbp_pipeline("accurate")[:-1], "photo"),
    ]
    model = make_pipeline(ColumnTransformer(columns), KernelRidgeCV())
    model.fit(table[2:], ratings[2:])
    why = explain_rating(model, table.iloc[1], target="liking")
    assert list(why.views) == ["age", "head", "face", "eyes", "mouth", "shape"]
    assert why.other == why.views["age"] == pytest.approx(-2, abs=0.5)
    total = why.baseline + why.shape + why.other + why.contributions.sum()
    assert total == pytest.approx(model.predict(table[1:2])[0, 1], abs=1e-3)
    assert not flag_unusual(model, table[2:4]).any()


def test_a_scaler_after_the_union_keeps_the_map(rated):
    plain = make_blbp_pipeline("accurate").fit(rated.data[1:], rated.target[1:])
    # With a constant scale, the scaled model is the same model.
    scaler = MinMaxScaler().fit(np.outer([0, 0.2], np.ones(plain[-1].n_features_in_)))
    features = scaler.transform(plain[:2].transform(rated.data[1:]))
    scaled = make_pipeline(
        *plain[:2], scaler, KernelRidgeCV().fit(features, rated.target[1:])
    )
    expected, why = (explain_rating(m, rated.data[0]) for m in (plain, scaled))
    reach = np.abs(expected.contributions).max()
    assert why.contributions == pytest.approx(expected.contributions, abs=reach / 100)

    model = make_pipeline(*plain[:2], StandardScaler(), KernelRidgeCV())
    why = explain_rating(model.fit(rated.data[1:], rated.target[1:]), rated.data[0])
    total = why.baseline + why.shape + why.contributions.sum()
    assert total == pytest.approx(why.rating, abs=1e-3)


def test_a_step_that_mixes_the_views_is_refused(rated):
    model = make_pipeline(*make_blbp_pipeline("accurate")[:2], PCA(5), KernelRidgeCV())
    with pytest.raises(ValueError, match="keep their views and blocks apart"):
        explain_rating(model.fit(rated.data[:20], rated.target[:20]), rated.data[20])
