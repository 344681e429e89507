import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image, ImageFilter
from sklearn.utils import Bunch

from sklearn_blbp import estimate_norms, make_blbp_pipeline, pearson_r
from sklearn_blbp.cli import main
from sklearn_blbp.datasets import load_london, load_rated_faces
from sklearn_blbp.plots import NormsDisplay


def ratings_of(truth, n_raters=3):
    noise = np.random.default_rng(0).normal(size=(len(truth), n_raters))
    return (truth[:, np.newaxis] + noise).round().clip(1, 5)


def study(scores, photos=None, **more):
    photos = photos or [f"no such photo {row}.jpg" for row in range(len(scores))]
    return Bunch(data=photos, target=scores[:, 0], rater_scores=scores, **more)


def test_the_table_describes_each_photo_and_trait_without_opening_a_photo():
    scores = np.stack([ratings_of(np.linspace(0, 6, 20))] * 2, axis=-1) * [1, 10]
    scores[0, 1:, 0] = scores[1, :, 1] = np.nan
    faces = study(scores, target_names=["a", "b"], raters=None, unrated=["new.jpg"])
    norms = estimate_norms(faces, "none")
    assert " ".join(norms.table) == "path trait n mean sd score se low high status"
    a, b = (rows.reset_index() for _, rows in norms.table.groupby("trait"))
    assert a.n.tolist() == [1, *[3] * 19, 0]
    assert_allclose(a.sd[1:20], scores[1:, :, 0].std(axis=1, ddof=1))
    assert_allclose(b["mean"][:20], scores[..., 1].mean(axis=1))
    assert b.status[b.n == 0].to_dict() == {1: "unrated", 20: "unrated"}
    assert_allclose(b.score[b.n == 0], b["mean"].mean(), rtol=0.01)
    assert [a.low.min(), a.high.max(), b.low.min(), b.high.max()] == [1, 5, 10, 50]
    assert "no correction for harsh and lenient raters" in str(norms)


def test_the_interval_has_its_level_and_stays_on_a_known_scale():
    faces = study(ratings_of(np.linspace(0, 6, 20)), scale=(1, 9))
    table = estimate_norms(faces, None, coverage=0.95).table
    assert_allclose(table.high - table.score, 1.96 * table.se, rtol=1e-3)
    assert table.low.min() == 1


@pytest.mark.parametrize("model", ["accurate", "paper"])
def test_faces_score_the_unrated_and_odd_photos_rest_on_ratings(
    rated, rated_paths, tmp_path, model
):
    photos = [tmp_path / "blank.png", "missing.jpg", *rated_paths[2:]]
    Image.new("RGB", (99, 99)).save(photos[0])
    photos[2] = rated.data[2][..., ::-1]
    scores = ratings_of(rated.target[:45], 6)
    scores[:3] = 3
    faces = study(scores, photos[:45], unrated=[*photos[45:], photos[0]])
    table = estimate_norms(faces, make_blbp_pipeline(model)).table
    assert table.status[:3].tolist() == ["no face", "unreadable", "unusual"]
    assert np.ptp(table.score[:3]) < 1e-6
    assert table.status[60] == "no face, unrated"
    assert np.isnan(table.score[60])
    new = table[45:60].dropna(subset="score")
    assert len(new) > 12
    if model == "accurate":
        assert pearson_r(rated.target[new.index], new.score) > 0.6


def test_copies_of_one_photo_tell_nothing(portrait):
    faces = study(ratings_of(np.linspace(1, 5, 6)), [portrait] * 6)
    assert estimate_norms(faces).table.equals(estimate_norms(faces, None).table)


def test_a_blurred_face_is_unusual_among_real_ones(data_dir):
    faces = load_london(data_dir / "london")
    photos = list(faces.data[:40])
    photos[7] = Image.open(photos[7]).filter(ImageFilter.GaussianBlur(7))
    status = estimate_norms(study(faces.rater_scores[:40, :3], photos)).table.status
    assert status[7] == "unusual"
    assert np.sum(status != "ok") <= 3


@pytest.mark.parametrize(
    ("faces", "options", "message"),
    [
        (["a.jpg"], {}, "result of load_rated_faces"),
        (Bunch(data=["a.jpg"], target=[1.0]), {}, "need the single ratings"),
        (Bunch(data=["a.jpg"], target=[1.0], n_ratings=[9]), {}, "keeps at most"),
        (study(np.eye(2)), {}, "at least 3 rated photos; got 2"),
        (study(np.ones((5, 2))), {}, "All the ratings for 'score' are the same"),
        (study(np.eye(4)), {"coverage": 90}, "coverage"),
        (study(np.eye(4)), {"model": "best"}, "'best'"),
    ],
)
def test_bad_input_is_named(faces, options, message):
    with pytest.raises(ValueError, match=message):
        estimate_norms(faces, **options)


def test_the_plot_orders_the_photos_and_draws_their_intervals():
    norms = estimate_norms(study(ratings_of(np.linspace(5, 1, 12))), None)
    dots, bars, means = NormsDisplay.from_norms(norms, ax=Figure()).ax_.collections
    table = norms.table.sort_values("score")
    assert_allclose(dots.get_offsets()[:, 1], table.score)
    assert_allclose(means.get_offsets()[:, 1], table["mean"])
    assert_allclose(np.array(bars.get_segments())[..., 1], table[["low", "high"]])
    with pytest.raises(ValueError, match="must have a score"):
        NormsDisplay.from_norms(table[:0])


def test_the_command(rated, rated_paths, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    names = [Path(shutil.copy(path, "photos")).name for path in rated_paths[:18]]
    wide = pd.DataFrame(ratings_of(rated.target[:16]), names[:16], ["ana", "bo", "cy"])
    wide.stack().rename_axis(["image", "rater"]).rename("score").to_csv("ratings.csv")
    with Path("ratings.csv").open("a") as file:
        file.write(f"{names[16]},ana,\n")  # It was shown, but got no answer.
    arguments = ["norms", "photos", "ratings.csv", "--output"]
    assert main([*arguments, "norms.csv"]) == 0
    table, (out, err) = pd.read_csv("norms.csv"), capsys.readouterr()
    assert table.n.tolist() == [3] * 16 + [0] * 2
    assert ((table.low <= table.score) & (table.score <= table.high)).all()
    assert "plain ratings a photo" in out
    assert "unrated: 2" in err
    assert main([*arguments, "ratings.csv"]) == 1
    assert "is one of the inputs" in capsys.readouterr().err


def test_one_rating_each_and_a_photo_rated_only_on_another_trait(tmp_path):
    names = [f"f{n}.jpg" for n in range(13)]
    for name in names:
        (tmp_path / name).touch()
    table = pd.DataFrame({"rater": np.resize(["ana", "bo"], 13), "image": names})
    table["trait"], table["score"] = ["kind"] * 12 + ["old"], np.arange(13) % 7
    faces = load_rated_faces(tmp_path, table, traits="kind")
    norms = estimate_norms(faces, model="none").table
    assert norms.n.tolist() == [1] * 12 + [0]
    assert Path(norms.path.iloc[-1]).name == "f12.jpg"
