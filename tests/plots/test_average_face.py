import numpy as np
import pandas as pd
import pytest
from helpers import face_of, landmarks_in_photo
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sklearn_blbp import make_blbp_pipeline
from sklearn_blbp.plots import AverageFaceDisplay

NO_FACE = np.zeros((64, 64), np.uint8)
NOSE = 4


@pytest.fixture(scope="module")
def points(portrait):
    return landmarks_in_photo(face_of(portrait))


def flat(level, points):
    return np.full((256, 240, 3), level, np.uint8), points


def test_each_average_has_the_mean_colour_of_its_end(points):
    ratings = np.random.default_rng(0).permutation(9)
    photos = [flat(20 * rating, points) for rating in ratings]
    display = AverageFaceDisplay.from_photos(photos, ratings, n_faces=3)
    assert [np.unique(image).tolist() for image in display.images] == [[140], [20]]
    assert [ax.get_title() for ax in display.axes_] == [
        "3 highest rated photos\nMean rating 7.00",
        "3 lowest rated photos\nMean rating 1.00",
    ]


def test_a_landmark_is_sharp_and_lies_at_its_mean_place(points):
    def dotted(shift):
        moved = points.copy()
        distances = np.linalg.norm(points - points[NOSE], axis=1)
        moved[:, 0] += shift * np.exp(-((distances / 15) ** 2))
        ys, xs = np.mgrid[:256, :240]
        dot = 250 * np.exp(
            -((xs - moved[NOSE, 0]) ** 2 + (ys - moved[NOSE, 1]) ** 2) / 4
        )
        return dot.astype(np.uint8), moved

    photos = [dotted(shift) for shift in (2, 2, -2, 6)]
    mixed, same = AverageFaceDisplay.from_photos(photos, [1, 2, 3, 4]).images
    assert mixed.max() > 0.9 * same.max()  # Without the warp, it would be half.
    assert_allclose(*map(ndimage.center_of_mass, (mixed, same)), atol=0.5)


def test_photos_without_a_face_or_rating_are_skipped_and_others_are_not_read(rated):
    photos = [NO_FACE, *rated.data[:2], "lost.jpg", "lost.jpg", *rated.data[2:6]]
    ratings = pd.DataFrame({"a": 0, "b": [9, 8, 7, 6, np.nan, 4, 3, 2, 1]})
    display = AverageFaceDisplay.from_photos(photos, ratings, n_faces=2, target="b")
    assert_array_equal(display.ratings, [[8, 7], [1, 2]])


def test_a_person_counts_once_and_no_photo_is_at_the_wrong_end(points):
    photos, people = [flat(0, points)] * 8, [*"abcdefff"]
    display = AverageFaceDisplay.from_photos(photos, range(8), people=people)
    assert [ratings.tolist() for ratings in display.ratings] == [[7, 4], [0, 1, 2, 3]]
    assert display.axes_[0].get_title().startswith("2 highest")


def test_a_models_landmarker_is_used_and_no_face_is_written(points, tmp_path):
    model = make_blbp_pipeline().set_params(
        facemasktransformer__landmarker=lambda pixels: points,
        facemasktransformer__memory=tmp_path,
    )
    photos = [flat(50, points)[0]] * 4
    display = AverageFaceDisplay.from_photos(photos, range(4), model=model)
    assert (display.images[0] == 50).all()
    assert (model[0].size, list(tmp_path.iterdir())) == (128, [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ratings": [1, 2]}, "a row for each of the 4 photos"),
        ({"ratings": [1, 2, 3, np.nan]}, "at least 2 people"),
        ({"people": [1, 1, 2, 2]}, "at least 2 people"),
        ({"n_faces": 1}, "n_faces must be an integer of at least 2"),
    ],
)
def test_one_persons_face_is_never_shown_as_an_average(points, change, message):
    arguments = {"ratings": [1, 2, 3, 4]} | change
    with pytest.raises(ValueError, match=message):
        AverageFaceDisplay.from_photos([flat(0, points)] * 4, **arguments)


def test_landmarks_of_two_kinds_are_refused(data_dir):
    photos = sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))[:4]
    pairs = [(p, data_dir / "london-landmarks" / f"{p.stem}.tem") for p in photos]
    assert len(AverageFaceDisplay.from_photos(pairs, range(4)).images) == 2
    with pytest.raises(ValueError, match=r"\[189, 468\] points"):
        AverageFaceDisplay.from_photos([photos[0], *pairs[1:]], range(4))
