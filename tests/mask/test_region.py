import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_blbp import FaceRegionTransformer, LBPRotTransformer


@pytest.mark.parametrize(
    ("region", "landmark"), [("eyes", 168), ("mouth", 13), ("face", 4)]
)
def test_regions_are_centred_on_their_landmarks(portrait, region, landmark):
    face = face_of(portrait, margin=0.25)
    part, nothing = FaceRegionTransformer(region).transform([face, None])
    assert nothing is None
    assert_allclose(
        part.landmarks[landmark], np.divide(part.mask.shape[::-1], 2), atol=8
    )
    assert_allclose(landmarks_in_photo(part), landmarks_in_photo(face), atol=1e-3)
    (x, y), (whole_x, whole_y) = (
        f.landmarks[landmark].astype(int) for f in (part, face)
    )
    assert_array_equal(part.pixels[y, x], face.pixels[whole_y, whole_x])


def test_only_the_head_region_drops_the_mask(portrait):
    faces = [face_of(portrait, margin=0.25)]
    assert FaceRegionTransformer("head").transform(faces)[0].mask.all()
    assert FaceRegionTransformer("face").transform(faces)[0].mask.mean() < 0.9


@pytest.mark.parametrize(
    ("region", "inside", "outside"),
    [
        ("eyes", [33, 263, 159, 374], [10, 13]),  # Their outer corners, and two lids.
        ("mouth", [61, 291, 0, 17], [10, 33, 263]),  # Its corners, and both lips.
        ("face", [33, 263, 61, 291, 151, 175], []),
    ],
)
def test_a_region_holds_its_features_and_no_others(portrait, region, inside, outside):
    (part,) = FaceRegionTransformer(region).transform([face_of(portrait, margin=0.25)])
    is_inside = ((part.landmarks >= 0) & (part.landmarks < part.mask.shape[::-1])).all(
        1
    )
    assert is_inside[inside].all()
    assert not is_inside[outside].any()


def test_the_face_region_is_the_box_around_the_mask(portrait):
    face = face_of(portrait, margin=0.25)
    (part,) = FaceRegionTransformer("face").transform([face])
    left, top = np.rint(face.landmarks[0] - part.landmarks[0]).astype(int)
    height, width = part.mask.shape
    assert_array_equal(part.mask, face.mask[top : top + height, left : left + width])
    rows, columns = np.nonzero(face.mask)
    assert_allclose([height, width], [np.ptp(rows), np.ptp(columns)], atol=2)


def test_regions_of_one_face_do_not_share_cached_features(portrait):
    faces = [face_of(portrait, margin=0.25)]
    for region in ("head", "face", "eyes", "mouth"):
        parts = FaceRegionTransformer(region).transform(faces)
        (code_map,) = LBPRotTransformer().transform(parts)
        assert_array_equal(code_map.mask, parts[0].mask)
