import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from sklearn_blbp._repeats import look_alikes


def repeated(sizes, seed, noise=0.8):
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    rows = random.normal(size=(len(sizes), 400))[who]
    return (rows + random.normal(0, noise, rows.shape)).astype(np.float32), who


@given(st.lists(st.integers(1, 6), min_size=40, max_size=60), st.integers(0, 99))
def test_every_person_is_one_group(sizes, seed):
    rows, who = repeated(sizes, seed)
    labels = look_alikes.group_look_alikes(rows)
    assert len(set(zip(who, labels, strict=True))) == len(sizes)
    assert len(set(labels)) > 0.8 * len(sizes)


@pytest.mark.parametrize("seed", range(5))
def test_linking_equals_scipys_average_linkage(seed, monkeypatch):
    monkeypatch.setattr(look_alikes, "_TILE", 16)
    rows = look_alikes._directions(np.random.default_rng(seed).normal(size=(90, 12)))
    expected = fcluster(linkage(rows, "average", "cosine"), 1 - 0.3, "distance")
    assert 5 < expected.max() < 45
    assert adjusted_rand_score(expected, look_alikes._link(rows, 0.3)) == 1


def test_a_chain_of_look_alikes_is_not_one_group():
    steps = np.random.default_rng(0).normal(size=(503, 400)).astype(np.float32)
    chain = steps[:-3] + steps[1:-2] + steps[2:-1] + steps[3:]
    assert 2 <= np.bincount(look_alikes.group_look_alikes(chain)).max() <= 12


def test_later_rows_join_the_seeds():
    rows, who = repeated([2] * 60, seed=0)
    labels = look_alikes.group_look_alikes(rows, n_seeds=60)
    has_seed = np.isin(who, who[:60])
    assert adjusted_rand_score(who[has_seed], labels[has_seed]) == 1
    assert (labels[~has_seed] >= 60).all()
