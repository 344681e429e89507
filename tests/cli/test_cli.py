import html
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.svm import SVR

from sklearn_blbp import (
    BlockNearestScoreRegressor,
    KernelRidgeCV,
    cache_info,
    load_model,
    make_blbp_pipeline,
    save_model,
)
from sklearn_blbp.cli import _predict, main

N_PHOTOS = 24
STUDY = ("photos", "ratings.csv")
QUICK = ("--preset", "paper", "--folds", "3")
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs any file name")


@pytest.fixture
def study(rated, rated_paths, tmp_path, monkeypatch):
    """Work in a folder that holds ``photos`` and ``ratings.csv``. Give the table."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    names = [Path(shutil.copy(path, "photos")).name for path in rated_paths[:N_PHOTOS]]
    table = pd.DataFrame(
        {
            "image": names,
            "score": rated.target[:N_PHOTOS],
            "sitter": np.array(["=a", "b"])[rated.portrait[:N_PHOTOS]],
        }
    )
    table.to_csv("ratings.csv", index=False)
    return table


@pytest.fixture(scope="module")
def models(rated, tmp_path_factory):
    paths = {}
    for preset in ("paper", "accurate"):
        paths[preset] = tmp_path_factory.mktemp("models") / f"{preset}.blbp"
        model = make_blbp_pipeline(preset).fit(rated.data[40:], rated.target[40:])
        save_model(model, paths[preset])
    return paths


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        returned = main(list(map(str, arguments)))
        streams = capsys.readouterr()
        assert returned == status, streams.err
        return streams

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def as_table(text):
    return pd.read_csv(io.StringIO(text))


def spoil_two_photos():
    Path("photos/face00.png").write_text("not a photo")
    Image.new("RGB", (64, 64)).save("photos/face01.png")


def test_help_loads_no_heavy_library():
    code = """
        import atexit, runpy, sys
        heavy = {"matplotlib", "mediapipe", "numpy", "pandas", "sklearn"}
        atexit.register(lambda: print(heavy & set(sys.modules)))
        runpy.run_module("sklearn_blbp", run_name="__main__")
    """
    printed = run_python(code, "--help").stdout
    assert "reproduce" in printed
    assert printed.endswith("set()\n")


def test_demo_learns_the_synthetic_score(run, landmark_model):
    out = run("demo").out
    assert "SYNTHETIC" in out
    assert "10 x 10" in out
    assert "sklearn-blbp evaluate photos/ ratings.csv" in out
    paper, accurate = map(float, re.findall(r"Pearson r = (\S+)", out))
    assert 0.4 < paper < accurate < 1


def test_check_reports_faults_and_writes_only_when_asked(run, study):
    spoil_two_photos()
    shutil.copy("photos/face02.png", "photos/face03.png")
    before = files()
    assert "Usable photos: 22 of 24" in run("check", "photos").out
    assert files() == before

    run("check", "photos", "--output", "out", "--contact-sheets", "out")
    table = pd.read_csv("out/photos.csv")
    assert table.status[:3].tolist() == ["unreadable", "no face", "ok"]
    assert table.group[2] == table.group[3] != table.group[4]
    assert Image.open("out/contact_sheet_001.png").width > 500


def test_evaluate_reports_the_unsearched_preset_on_held_out_photos(run, study):
    out, err = run("evaluate", *STUDY, *QUICK, "--group", "sitter", "--output", "out")
    rows = pd.read_csv("out/predictions.csv")
    for fold in (1, 2, 3):
        train, test = rows[rows.fold != fold], rows[rows.fold == fold]
        model = make_blbp_pipeline("paper").fit(train.path, train.rated)
        assert_allclose(test.predicted, model.predict(test.path), atol=1e-4)
    figures = pd.read_csv("out/figures.csv", index_col="group")
    assert f"Pearson r     {figures.pearson['all']:.3f}" in out
    assert_allclose(
        figures.pearson_pooled["all"], rows.rated.corr(rows.predicted), 1e-4
    )
    assert "sitter = b" in out
    assert "ratings of 24 photos" in err
    assert "under 'score'" in err
    assert figures.n.to_dict() == {"all": 24, "'=a": 12, "b": 12}
    for plot in ("predictions", "block_counts"):
        assert Image.open(f"out/{plot}.png").width > 300


def test_evaluate_is_seeded_and_writes_nothing_unasked(run, study):
    before = files()
    first = run("evaluate", *STUDY, *QUICK).out
    assert run("evaluate", *STUDY, *QUICK).out == first
    assert run("evaluate", *STUDY, *QUICK, "--seed", "1").out != first
    assert files() == before


def test_evaluate_keeps_copies_in_one_fold_and_skips_bad_photos(run, study):
    spoil_two_photos()
    for row in range(2, 18, 2):
        photo = Image.open(f"photos/face{row:02}.png")
        photo.resize((220, 220)).save(f"photos/face{row + 1:02}.png")
    err = run("evaluate", *STUDY, *QUICK, "--output", "out").err
    assert "Left out 2 photos" in err
    folds = pd.read_csv("out/predictions.csv").fold
    assert len(folds) == 22
    assert folds[0:16:2].tolist() == folds[1:16:2].tolist()


def test_reproduce_gives_the_table_and_the_figure(run, study):
    out = run("reproduce", *STUDY, "--folds", "2", "--output", "out").out
    table = pd.read_csv("out/table1.csv", index_col="method")
    assert len(table) == 7
    assert re.search(rf"8 x 8 +{table.mean_r['BLBP']:.3f}", out)
    assert Image.open("out/figure8.png").width > 300


@pytest.mark.parametrize(
    ("options", "regressor"),
    [((), KernelRidgeCV), (("--preset", "paper"), BlockNearestScoreRegressor)],
)
def test_fit_saves_the_preset(options, regressor, run, study, rated_paths):
    spoil_two_photos()
    assert run("fit", *STUDY, "--output", "model.blbp", *options).out == ""
    model = load_model("model.blbp")
    assert type(model[-1]) is regressor
    expected = make_blbp_pipeline(options[1] if options else "accurate")
    expected.fit("photos/" + study.image[2:], study.score[2:])
    unseen = rated_paths[N_PHOTOS:]
    assert_allclose(model.predict(unseen), expected.predict(unseen), atol=1e-4)


def test_predict_gives_every_photo_a_row(run, study, models, monkeypatch):
    monkeypatch.setattr(_predict, "_BATCH", 2)  # The first batch has no usable photo.
    spoil_two_photos()
    before = files()
    out, err = run("predict", models["paper"], "photos", "absent.jpg")
    assert cache_info().n_entries == 0
    rows = as_table(out)
    assert list(rows) == ["path", "score", "status"]
    assert rows.status.tolist() == ["unreadable", "no face", *["ok"] * 22, "unreadable"]
    assert rows.score.isna().tolist() == (rows.status != "ok").tolist()
    expected = load_model(models["paper"]).predict(rows.path[2:-1])
    assert_allclose(rows.score[2:-1], expected, atol=1e-5)
    assert "Scored 22 of 25 photos" in err
    assert files() == before


def test_predict_gives_intervals(run, study, models):
    rows = as_table(run("predict", models["accurate"], "photos", "--coverage", 0.8).out)
    assert list(rows) == ["path", "score", "status", "low", "high"]
    _, intervals = load_model(models["accurate"]).predict(rows.path, coverage=0.8)
    assert_allclose(rows[["low", "high"]], intervals, atol=1e-5)
    err = run("predict", models["paper"], "photos", "--coverage", 0.8, status=1).err
    assert "--coverage needs the accurate preset" in err


def test_predict_fails_if_it_scores_nothing(run, study, models):
    out, err = run("predict", models["paper"], "absent.jpg", status=1)
    assert out == "path,score,status\nabsent.jpg,,unreadable\n"
    assert "error: No photo could be scored" in err


@pytest.mark.parametrize("preset", ["paper", "accurate"])
def test_photos_with_one_stem_get_a_map_each(preset, run, study, models):
    Image.open("photos/face01.png").save("face00.jpg")
    photos = ["photos/face00.png", "absent.jpg", "face00.jpg"]
    run("predict", models[preset], *photos, "--maps", "maps")
    first, second = sorted(Path("maps").iterdir())
    assert (first.name, second.name) == ("1_face00.png", "3_face00.png")
    assert first.read_bytes() != second.read_bytes()


@posix_only
def test_awkward_names_stay_text_and_stay_paths(run, study, models):
    formulas = [f"{start}1.png" for start in "=+-@\t\r"]
    others = ['a,"b"\n.png', "Zoë 顔 (1).PNG"]
    undecodable = os.fsdecode(b"caf\xe9.png")
    for name in [*formulas, *others, undecodable]:
        shutil.copy("photos/face00.png", name)
    out = run("predict", models["paper"], "--", *formulas, *others, undecodable).out
    rows = as_table(out)
    expected = [*(f"./{name}" for name in formulas), *others, r"caf\udce9.png"]
    assert rows.path.tolist() == expected
    assert set(rows.status) == {"ok"}


@posix_only
def test_a_closed_pipe_ends_predict_quietly(study, models):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "sklearn_blbp", "predict", models["paper"], "photos"],
        stdout=writer,
        stderr=subprocess.PIPE,
        timeout=240,
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check absent", "'absent' does not exist"),
        ("check empty", "'empty' holds no photo"),
        ("evaluate photos absent.csv", "'absent.csv' does not exist"),
        ("evaluate ratings.csv photos", "'ratings.csv' is a file"),
        ("evaluate photos ratings.csv --group age", "described by 'sitter'"),
        ("evaluate photos ratings.csv --output ratings.csv", "is a file"),
        ("evaluate photos predictions.csv --output .", "one of the inputs"),
        ("fit photos ratings.csv --output ratings.csv", "one of the inputs"),
        ("fit photos ratings.csv --output empty/../photos/face05.png", "the inputs"),
        ("fit photos ratings.csv --output absent/m", "Cannot write in 'absent'"),
        ("fit photos ratings.csv --output empty", "is not a file"),
        ("predict absent.blbp photos", "'absent.blbp' does not exist"),
        ("predict ratings.csv photos", "'ratings.csv' is not a model"),
        ("predict svr.blbp photos", "does not hold a fitted pipeline"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, message, run, study, searches):
    Path("empty").mkdir()
    shutil.copy("ratings.csv", "predictions.csv")
    save_model(SVR(), "svr.blbp")
    before = files()
    out, err = run(*command.split(), status=1)
    assert re.match(f"error: .*{message}", err.splitlines()[-1])
    assert (out, searches, files()) == ("", [], before)


def test_too_few_photos_or_equal_ratings_are_refused(run, study):
    err = run("evaluate", *STUDY, "--folds", "13", status=1).err
    assert "13 folds need at least 26 distinct usable photos; got 24" in err
    study.assign(score=3).to_csv("ratings.csv", index=False)
    assert "the same rating" in run("fit", *STUDY, "--output", "m", status=1).err


@pytest.mark.parametrize(
    "command",
    ["evaluate a b --folds 1", "evaluate a b --seed x", "predict a b --coverage 90"],
)
def test_a_bad_option_is_named(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert f"argument {command.split()[3]}" in capsys.readouterr().err


def test_ctrl_c_leaves_no_half_written_file(run, study, models, monkeypatch):
    def interrupted(figure, file, **options):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "savefig", interrupted)
    err = run("predict", models["paper"], "photos", "--maps", "maps", status=130).err
    assert err == "Interrupted.\n"
    assert list(Path("maps").iterdir()) == []


@pytest.fixture
def traits(study, rated):
    table = study.assign(
        age=20 + 30 * rated.portrait[:N_PHOTOS], who=np.arange(24) // 4
    )
    table.loc[:3, "age"] = np.nan
    table.rename(columns={"score": "=clear"}).to_csv("ratings.csv", index=False)
    return "--trait", "=clear", "--trait", "age"


def test_evaluate_compares_presets_on_traits_with_people_kept_together(run, traits):
    options = ("--preset", "accurate", "--person", "who", "--output", "out")
    out = run("evaluate", *STUDY, *traits, *QUICK, *options).out
    figures = pd.read_csv("out/figures.csv")
    assert figures[["trait", "preset", "n"]].to_numpy().tolist() == [
        *(["'=clear", preset, 24] for preset in ("paper", "accurate")),
        *(["age", preset, 20] for preset in ("paper", "accurate")),
    ]
    gains = pd.read_csv("out/comparisons.csv").difference
    assert_allclose(gains, figures.pearson.diff()[1::2], atol=1e-5)
    folds = pd.read_csv("out/predictions.csv").fold[:24].to_numpy().reshape(6, 4)
    assert (folds[:, 0] == folds.T).all()
    assert out.splitlines()[-1] in html.unescape(
        Path("out/report.html").read_text("utf-8")
    )


def test_only_the_papers_preset_is_searched(run, study):
    out = run("evaluate", *STUDY, "--folds", "2", "--output", "out").out
    assert "block count" not in out
    assert not Path("out/block_counts.png").exists()


def test_a_model_of_several_traits_from_fit_to_evaluate(
    run, traits, rated_paths, rated
):
    run("fit", *STUDY, *traits, "--person", "who", "--output", "m.blbp")
    new = rated_paths[N_PHOTOS : N_PHOTOS + 8]
    rows = as_table(run("predict", "m.blbp", *new, "--coverage", 0.5).out)
    ends = ["'=clear_low", "'=clear_high", "age_low", "age_high"]
    assert list(rows) == ["path", "'=clear", "age", "status", *ends]
    predicted, intervals = load_model("m.blbp").predict(new, coverage=0.5)
    assert_allclose(rows[["'=clear", "age"]], predicted, rtol=1e-5)
    assert_allclose(rows[ends], intervals.reshape(8, 4), rtol=1e-5)
    run("predict", "m.blbp", new[0], "--maps", "maps")
    assert len(list(Path("maps").iterdir())) == 2

    table = pd.DataFrame({"image": [Path(shutil.copy(p, "photos")).name for p in new]})
    table[["=clear", "age"]] = predicted + np.array([1, -2])
    table.to_csv("new.csv", index=False)
    run("evaluate", "photos", "new.csv", "--model", "m.blbp", "--output", "out")
    assert_allclose(pd.read_csv("out/figures.csv").bias, [-1, 2], atol=1e-4)


def test_split_and_subfolder_are_columns(run, study):
    for row, name in enumerate(study.image):
        folder = Path("photos", "train" if row < 16 else "test")
        folder.mkdir(exist_ok=True)
        Path("photos", name).rename(folder / name)
    run("evaluate", *STUDY, "--split", "subfolder", "--output", "out")
    scored = pd.read_csv("out/predictions.csv").path
    assert [Path(path).name for path in scored] == study.image[16:].tolist()


def test_an_unusual_face_gets_a_score_but_no_interval(run, study, models):
    Image.fromarray(np.asarray(Image.open("photos/face00.png"))[..., ::-1]).save(
        "bgr.png"
    )
    photos = "bgr.png", "photos/face00.png"
    rows = as_table(run("predict", models["accurate"], *photos, "--coverage", 0.8).out)
    assert rows.status.tolist() == ["unusual", "ok"]
    assert rows.score.notna().all()
    assert rows.low.isna().tolist() == rows.high.isna().tolist() == [True, False]


def test_covariates_and_a_title_reach_the_report(run, study):
    options = "--covariate", "sitter", "--title", "Wave <1>", "--output", "out"
    out = run("evaluate", *STUDY, *QUICK, *options).out
    assert "the baseline of 'sitter'" in out
    assert pd.read_csv("out/comparisons.csv").versus.tolist() == ["covariates"]
    assert "<h1>Wave &lt;1&gt;</h1>" in Path("out/report.html").read_text("utf-8")
