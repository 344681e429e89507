import dataclasses
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from helpers import assert_identical, face_of, run_python
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from sklearn_blbp import (
    FaceMaskTransformer,
    LBPRotTransformer,
    cache_info,
    clear_cache,
    make_blbp_pipeline,
    pearson_scorer,
    set_cache_budget,
)
from sklearn_blbp._mask import face_store


@pytest.fixture
def budget():
    before = cache_info().budget_bytes
    yield set_cache_budget
    set_cache_budget(before)


def test_a_search_landmarks_each_photo_once(rated, rated_paths, searches):
    grid = {
        "blockhistogramtransformer__n_blocks": [2, 4],
        "facemasktransformer__size": [64, 96],
    }
    GridSearchCV(make_blbp_pipeline(), grid, scoring=pearson_scorer, cv=3).fit(
        rated_paths, rated.target
    )
    assert len(searches) == len(rated_paths)


def test_threads_share_the_work(rated_paths, searches):
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(FaceMaskTransformer().fit_transform, [rated_paths[:12]] * 4)
        )
    assert len(searches) == 12
    assert all(list(faces) == list(results[0]) for faces in results)


def test_cached_features_equal_fresh_ones(rated, budget):
    def features():
        return [
            make_blbp_pipeline()[:-1]
            .set_params(
                lbprottransformer__radius=radius,
                blockhistogramtransformer__n_blocks=grid,
            )
            .fit_transform(rated.data[:4])
            for radius in (1, 2)
            for grid in ((2, 3), (3, 2))
        ]

    features()
    cached = features()
    budget(0)
    assert_array_equal(cached, features())


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("on_disk", [False, True])
def test_overwritten_photo_is_read_again(
    rated, tmp_path, monkeypatch, settled, on_disk
):
    path, memory = tmp_path / "face.bmp", tmp_path if on_disk else None
    Image.fromarray(rated.data[0]).save(path)
    before = path.stat()
    if settled:
        monkeypatch.setattr("sklearn_blbp._photo.photo._COARSEST_CLOCK_NS", 10**7)
        time.sleep(0.05)
    face_of(path, memory=memory)
    Image.fromarray(rated.data[1]).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert_identical(face_of(path, memory=memory), face_of(rated.data[1]))


def test_changed_array_is_read_again(portrait):
    photo = portrait.copy()
    before = face_of(photo).pixels.mean()
    photo //= 2
    assert face_of(photo).pixels.mean() == pytest.approx(before / 2, rel=0.05)


def test_records_cannot_be_changed(portrait):
    face = face_of(portrait)
    (code_map,) = LBPRotTransformer().fit_transform([face])
    copy = pickle.loads(pickle.dumps(face))
    for array in (face.pixels, face.mask, face.landmarks, code_map.codes, copy.pixels):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
    with pytest.raises(AttributeError):
        face.pixels = None


def test_an_edited_copy_gets_its_own_codes(portrait):
    face = face_of(portrait)
    LBPRotTransformer().fit_transform([face])
    edited = dataclasses.replace(face, pixels=face.pixels * 0)
    assert (LBPRotTransformer().fit_transform([edited])[0].codes == 35).all()


def test_a_set_over_the_budget_still_mostly_hits(
    rated_paths, searches, budget, monkeypatch
):
    masker = FaceMaskTransformer()
    masker.fit_transform(rated_paths)
    budget(int(cache_info().used_bytes * 0.85))
    aligned, align_face = [], face_store.align_face
    monkeypatch.setattr(
        face_store, "align_face", lambda *a: aligned.append(1) or align_face(*a)
    )
    for _ in range(5):
        LBPRotTransformer().transform(masker.transform(rated_paths))
        assert cache_info().used_bytes <= cache_info().budget_bytes
    assert 0 < len(aligned) < 0.45 * 5 * len(rated_paths)
    assert len(searches) == len(rated_paths)


def test_memory_stays_flat_over_clones(rated_paths):
    def cycle(n_times):
        for _ in range(n_times):
            clear_cache()
            clone(FaceMaskTransformer(n_jobs=2)).fit_transform(rated_paths[:2])
        return psutil.Process().memory_info().rss

    warm = cycle(20)
    assert cycle(100) - warm < 30e6


def test_nothing_is_written_unasked(portrait, tmp_path):
    Image.fromarray(portrait).save(tmp_path / "face.png")
    code = (
        "import sklearn_blbp as s; s.FaceMaskTransformer().fit_transform(['face.png'])"
    )
    run_python(code, cwd=tmp_path, TMPDIR=str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["face.png"]


def test_disk_cache_serves_another_process_after_two_writers(
    rated_paths, tmp_path, searches
):
    code = """
        import sys
        from sklearn_blbp import FaceMaskTransformer
        FaceMaskTransformer(memory=sys.argv[1]).fit_transform(sys.argv[2:])
    """
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: run_python(code, tmp_path, *rated_paths), range(2)))
    faces = FaceMaskTransformer(memory=tmp_path).fit_transform(rated_paths)
    assert not searches
    assert_identical(faces[7], face_of(rated_paths[7]))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:999], lambda b: b[:999] + b"?" * 9 + b[1008:]],
)
def test_damaged_entry_is_made_again(portrait, tmp_path, searches, damage):
    expected = face_of(portrait, memory=tmp_path)
    (entry,) = tmp_path.rglob("*.face")
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    entry.with_name(".killed.partial").write_bytes(whole[:50])
    clear_cache()
    assert_identical(face_of(portrait, memory=tmp_path), expected)
    assert entry.read_bytes() == whole


def test_no_face_is_remembered_on_disk(landmark_model, tmp_path, searches):
    for _ in range(2):
        clear_cache()
        assert face_of(np.zeros((40, 40)), on_no_face="nan", memory=tmp_path) is None
    assert len(searches) == 1
