import numpy as np
import pytest
from sklearn.linear_model import Ridge

from sklearn_blbp import flag_unusual, make_blbp_pipeline


@pytest.fixture(scope="module", params=["paper", "accurate"])
def model(request, rated):
    model = make_blbp_pipeline(request.param)
    model[0].set_params(on_no_face="nan")
    return model.fit(rated.data[:40], rated.target[:40])


def covered(photos, rows, columns, colour):
    photos = photos.copy()
    photos[:, rows, columns] = colour
    return photos


def test_masks_and_dark_glasses_are_flagged_and_usual_faces_are_not(model, rated):
    new = rated.data[40:]
    assert flag_unusual(model, new).sum() <= 2
    for changed in (
        covered(new, np.s_[140:195], np.s_[85:170], (170, 205, 225)),
        covered(new, np.s_[85:125], np.s_[75:180], (20, 20, 25)),
    ):
        has_face = ~np.isnan(model.predict(changed))
        assert has_face.sum() > 10
        assert flag_unusual(model, changed)[has_face].mean() >= 0.9


def test_bgr_and_a_cut_off_chin_are_flagged_but_no_face_is_not(model, rated):
    photo = rated.data[0]
    photos = [photo, photo[..., ::-1], photo[:180], np.zeros((40, 40))]
    assert flag_unusual(model, photos).tolist() == [False, True, True, False]


def test_copies_in_training_do_not_tighten_the_limit(rated):
    copies = [*rated.data[:20], *rated.data[:20, 2:], *rated.data[:20, :, 2:]]
    model = make_blbp_pipeline("accurate").fit(copies, np.tile(rated.target[:20], 3))
    assert flag_unusual(model, rated.data[40:]).sum() <= 2


def test_other_regressors_are_refused(rated):
    model = make_blbp_pipeline("accurate").set_params(kernelridgecv=Ridge())
    with pytest.raises(ValueError, match="got Ridge"):
        flag_unusual(model.fit(rated.data[:4], rated.target[:4]), rated.data[:1])
