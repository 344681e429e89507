"""The deep preset, on tiny networks with random weights. These need its extra."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures.make_models import FOLDER, new_faces
from helpers import run_python
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from threadpoolctl import threadpool_limits

import sklearn_blbp as blbp
from sklearn_blbp import BlockEmbeddingTransformer, make_blbp_pipeline
from sklearn_blbp._features import network_files
from sklearn_blbp._features.network import Network
from sklearn_blbp.datasets import load_london

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
hub = pytest.importorskip("huggingface_hub")

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 4,
}


def make_network(folder, family="siglip", seed=0, **options):
    torch.manual_seed(seed)
    if family == "siglip":
        config = transformers.SiglipVisionConfig(
            intermediate_size=32, **TINY, **options
        )
        tower = transformers.SiglipVisionModel(config)
    else:
        tower = transformers.Dinov2Model(transformers.Dinov2Config(**TINY))
    tower.save_pretrained(folder)
    return tower.eval()


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    make_network(folder := tmp_path_factory.mktemp("network"))
    return folder


@pytest.fixture(scope="module")
def faces(rated):
    return blbp.FaceMaskTransformer(margin=0.25).fit_transform(rated.data[:10])


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """Give the hub an empty cache, and list each request, which then fails."""
    requests = []

    def refuse(url, **_):
        assert hub.constants.HF_HUB_DISABLE_TELEMETRY
        requests.append(url)
        raise ConnectionError("Install socksio to use this proxy.")

    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(hub, "get_hf_file_metadata", refuse)
    return requests


def snapshot_of(name, commit):
    repository = f"models--{name.replace('/', '--')}"
    return Path(hub.constants.HF_HUB_CACHE, repository, "snapshots", commit)


@pytest.fixture
def passes(monkeypatch):
    """Start from an empty cache, and list each crop that a network sees."""
    seen, call = [], Network.__call__

    def listed(self, crops, *more):
        seen.extend(crop.tobytes() for crop in crops)
        return call(self, crops, *more)

    monkeypatch.setattr(Network, "__call__", listed)
    blbp.clear_cache()
    return seen


@pytest.mark.parametrize(
    ("family", "mean", "deviation", "n_extra"),
    [
        ("siglip", 0.5, 0.5, 0),
        ("dinov2", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), 1),
    ],
)
def test_blocks_equal_a_plain_forward_pass(
    family, mean, deviation, n_extra, faces, tmp_path, passes
):
    tower = make_network(tmp_path, family)
    step = BlockEmbeddingTransformer(tmp_path, (2, 4), layer=2, precision="float32")
    blocks = step.fit_transform([faces[0], None])
    (pooled,) = step.set_params(pooled=True).fit_transform(faces[:1])
    (crop,) = (np.frombuffer(seen, np.uint8).reshape(32, 32, 3) for seen in passes)

    (left, top), (right, bottom) = faces[0].landmarks.min(0), faces[0].landmarks.max(0)
    x, y, reach = (left + right + 1) / 2, (top + bottom + 1) / 2, 0.57 * 128
    square = Image.fromarray(faces[0].pixels).resize(
        (32, 32), Image.BOX, (x - reach, y - reach, x + reach, y + reach)
    )
    assert np.abs(np.asarray(square, int) - crop).mean() < 5

    pixels = torch.tensor((crop / 255 - mean) / deviation).float().permute(2, 0, 1)
    with torch.no_grad():
        output = tower(pixel_values=pixels[None], output_hidden_states=True)
    tokens = output.hidden_states[2][0, n_extra:].numpy()
    tokens = (tokens.T - tokens.mean(axis=1)) / np.sqrt(tokens.var(axis=1) + 1e-5)
    expected = tokens.T.reshape(2, 4, 4, 2, 16).mean(axis=(1, 3)).reshape(8, 16)
    assert_allclose(blocks[0], expected, atol=1e-4)
    assert np.isnan(blocks[1]).all()
    assert_allclose(pooled, output.pooler_output, atol=1e-4)


@pytest.mark.parametrize("family", ["siglip", "dinov2"])
def test_bfloat16_rounds_a_little_and_spares_the_first_layer(family, tmp_path):
    make_network(tmp_path, family)
    crops = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype="u1")
    exact = Network(tmp_path, "cpu", "float32")
    reduced = Network(tmp_path, "cpu", "bfloat16")
    first = [network(crops, 1, (2, 2))[0] for network in (exact, reduced)]
    assert_allclose(*first, atol=1e-5)
    outputs = (network(crops, 3, (2, 2)) for network in (exact, reduced))
    for expected, found in zip(*outputs, strict=True):
        assert 1e-6 < np.abs(found - expected).max() < 0.05


def test_mirror_averages_partners_and_batches_change_nothing(network, faces):
    step = BlockEmbeddingTransformer(network, precision="float32")
    cells = step.fit_transform(faces).reshape(10, 4, 4, 16)
    blbp.clear_cache()
    step.set_params(mirror=True).fit(faces)
    alone = np.concatenate([step.transform([face]) for face in faces])
    expected = (cells[:, :, [0, 1]] + cells[:, :, [3, 2]]) / 2
    assert_allclose(alone, expected.reshape(10, 8, 16), atol=1e-5)


def test_each_face_passes_once_in_a_search_and_across_runs(
    network, rated, passes, tmp_path
):
    model = make_blbp_pipeline("deep", network=network)
    model.set_params(facemasktransformer__memory=tmp_path)
    search = GridSearchCV(model, {"kernelridgecv__gamma": [0.1, 1]}, cv=3)
    first = search.fit(rated.data[:12], rated.target[:12]).predict(rated.data[:12])
    assert len(passes) == len(set(passes)) == 24  # Each face, and its grey copy.
    blbp.clear_cache()
    again = search.fit(rated.data[:12], rated.target[:12]).predict(rated.data[:12])
    assert len(passes) == 24
    assert again.tolist() == first.tolist()


def test_the_preset_does_all_that_the_accurate_one_does(network, rated, tmp_path):
    traits = pd.DataFrame({"clear": rated.target, "who": rated.portrait})
    model = make_blbp_pipeline("deep", network=network).fit(rated.data[5:], traits[5:])
    blbp.save_model(model, tmp_path / "deep.blbp")
    loaded = blbp.load_model(tmp_path / "deep.blbp")
    predicted, intervals = loaded.predict(rated.data[:5], coverage=0.9)
    assert predicted.tolist() == model.predict(rated.data[:5]).tolist()
    assert intervals.shape == (5, 2, 2)
    assert predicted[:, 1].round().tolist() == rated.portrait[:5].tolist()

    why = blbp.explain_rating(loaded, rated.data[0], target="clear")
    total = why.baseline + why.shape + why.contributions.sum()
    assert total == pytest.approx(predicted[0, 0], abs=1e-3)
    assert why.views["blocks"] != 0 != why.views["pooled"]
    blinded = rated.data[5].copy()
    blinded[95:125, 70:190] = 0
    assert blbp.flag_unusual(loaded, [rated.data[5], blinded]).tolist() == [False, True]


def test_workers_agree(network, rated_paths, rated):
    model = make_blbp_pipeline("deep", network=network)
    serial, parallel = (
        cross_val_predict(model, rated_paths[:16], rated.target[:16], cv=2, n_jobs=n)
        for n in (1, 2)
    )
    assert_allclose(parallel, serial, atol=0.02)


def test_a_saved_step_takes_its_own_weights_anywhere_and_no_others(faces, tmp_path):
    make_network(tmp_path / "first")
    step = BlockEmbeddingTransformer(tmp_path / "first").fit(faces)
    expected = step.transform(faces)
    blbp.save_model(step, tmp_path / "step.blbp")
    assert (tmp_path / "step.blbp").stat().st_size < 5000
    shutil.copytree(tmp_path / "first", tmp_path / "moved")
    make_network(tmp_path / "first", seed=1)
    loaded = blbp.load_model(tmp_path / "step.blbp")
    with pytest.raises(ValueError, match="other weights"):
        loaded.transform(faces)
    assert_allclose(
        loaded.set_params(model=tmp_path / "moved").transform(faces), expected
    )


def test_pickled_partial_and_foreign_networks_are_refused(faces, tmp_path):
    tower, step = make_network(tmp_path), BlockEmbeddingTransformer(tmp_path)
    tower.save_pretrained(tmp_path, state_dict=dict([*tower.state_dict().items()][3:]))
    with pytest.raises(ValueError, match="lacks weights"):
        step.fit(faces)
    (tmp_path / "config.json").write_text('{"model_type": "mine", "auto_map": {}}')
    with pytest.raises(ValueError, match="SigLIP or DINOv2"):
        step.fit(faces)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(FileNotFoundError, match=r"model\.safetensors"):
        step.fit(faces)


@pytest.mark.parametrize(
    "wrong",
    [{"device": "abacus"}, {"layer": 4}, {"n_blocks": 9}, {"precision": "int8"}],
)
def test_bad_parameters_are_named(network, faces, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        BlockEmbeddingTransformer(network, **wrong).fit(faces)


def test_offline_the_message_has_the_cause_and_a_place_that_works(
    network, faces, offline_hub
):
    with pytest.raises(OSError, match="Install socksio") as caught:
        BlockEmbeddingTransformer().fit(faces)
    shutil.copytree(network, str(caught.value).split("'")[-2])
    assert BlockEmbeddingTransformer().fit(faces).revision_.startswith("75de2d55")
    assert len(offline_hub) == 1


@pytest.mark.parametrize(
    "model", ["siglip", "networks/sigilp", "nets/old/siglip", "~/absent", Path("a/b")]
)
def test_a_mistyped_folder_is_not_sent_to_the_hub(
    model, faces, offline_hub, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("networks").mkdir()
    with pytest.raises(FileNotFoundError, match="must be a folder"):
        BlockEmbeddingTransformer(model).fit(faces)
    assert not offline_hub


def test_a_saved_folder_is_not_sent_to_the_hub_from_elsewhere(
    network, faces, offline_hub, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(network, "networks/tiny")
    saved = pickle.dumps(BlockEmbeddingTransformer("networks/tiny").fit(faces))
    assert len(pickle.loads(saved).transform(faces)) == len(faces)
    monkeypatch.chdir("networks")
    with pytest.raises(FileNotFoundError, match="must be a folder"):
        pickle.loads(saved).transform(faces)
    assert not offline_hub


@pytest.mark.filterwarnings("ignore:.*was saved with scikit-learn")
def test_a_model_saved_with_the_earlier_default_keeps_that_network(offline_hub):
    model = blbp.load_model(FOLDER / "format2_deep.blbp")
    with pytest.raises(OSError, match="cannot be downloaded"):
        model.predict(new_faces())
    with pytest.raises(OSError, match="cannot be downloaded"):
        clone(model).fit(new_faces(), range(6))
    pinned = "google/siglip-base-patch16-224/resolve/7fd15f06"
    assert [pinned in url for url in offline_hub] == [True, True]


def test_only_weights_that_the_hub_did_not_download_are_hashed_again(
    network, faces, offline_hub, monkeypatch
):
    snapshot = snapshot_of("owner/tiny", "0" * 40)
    snapshot.mkdir(parents=True)
    for file in network.iterdir():
        (snapshot / file.name).symlink_to(file)
    step = BlockEmbeddingTransformer("owner/tiny", revision="0" * 40).fit(faces)
    with monkeypatch.context() as patch:
        patch.setattr(network_files, "_hash", lambda *_: pytest.fail("It hashed."))
        step.transform(faces)
    shutil.rmtree(snapshot)
    make_network(snapshot, seed=1)
    with pytest.raises(ValueError, match="other weights"):
        step.transform(faces)


def test_a_changed_configuration_is_another_network(faces, tmp_path):
    make_network(tmp_path)
    step = BlockEmbeddingTransformer(tmp_path).fit(faces)
    before, path = step.transform(faces), tmp_path / "config.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_allclose(step.transform(faces), before)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"hidden_act": "relu"}))
    with pytest.raises(ValueError, match=r"another config\.json"):
        step.transform(faces)
    assert np.abs(step.fit_transform(faces) - before).max() > 0.01


def test_a_network_without_a_head_gives_its_mean_token(tmp_path):
    tower = make_network(tmp_path, vision_use_head=False)
    white = np.full((1, 32, 32, 3), 255, np.uint8)
    _, summary = Network(tmp_path, "cpu", "float32")(white, 2, (2, 2))
    with torch.no_grad():
        tokens = tower(pixel_values=torch.ones(1, 3, 32, 32)).last_hidden_state
    assert_allclose(summary[0, 0], tokens[0].numpy().mean(axis=0), atol=1e-4)


def test_threadpoolctl_limits_the_network_and_only_while_it_is_in_force(
    network, monkeypatch
):
    monkeypatch.setattr(Network, "_embed", lambda *_: torch.get_num_threads())
    count_threads, usual = Network(network, "cpu", "float32"), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        for limit in (1, 2):
            with threadpool_limits(limit):
                assert count_threads(None, 1, (1, 1)) == limit
    finally:
        torch.set_num_threads(usual)


def test_the_real_network_on_london(data_dir, landmark_model):
    london, folds = (
        load_london(data_dir / "london"),
        KFold(10, shuffle=True, random_state=0),
    )
    model = make_blbp_pipeline("deep", n_jobs=-1)
    predicted = cross_val_predict(model, london.data, london.target, cv=folds)
    assert blbp.pearson_r(london.target, predicted) > 0.7


@pytest.mark.filterwarnings("ignore:.*was saved with scikit-learn")
@pytest.mark.usefixtures("data_dir")  # It may download the network.
def test_a_saved_file_still_predicts_the_same_with_the_real_network():
    expected = json.loads((FOLDER / "format2_deep.json").read_text())
    assert np.ptp(expected) > 0.5
    predicted = blbp.load_model(FOLDER / "format2_deep.blbp").predict(new_faces())
    assert_allclose(predicted, expected, atol=0.05)


def test_threads_can_be_the_first_to_load_it(network, rated_paths):
    code = """
        import sys, joblib
        from sklearn.model_selection import cross_val_predict
        from sklearn_blbp import make_blbp_pipeline
        model, photos = make_blbp_pipeline("deep", network=sys.argv[1]), sys.argv[2:]
        with joblib.parallel_config("threading"):
            print(len(cross_val_predict(model, photos, range(8), cv=2, n_jobs=2)))
    """
    assert run_python(code, network, *rated_paths[:8]).stdout.strip() == "8"
