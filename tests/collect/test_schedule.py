from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sklearn_blbp._collect import schedule
from sklearn_blbp._collect.schedule import Schedule


def test_raters_have_their_own_orders():
    plan = Schedule(1, 6, None, "seed")
    firsts = Counter(plan.upcoming(plan.rater(f"r{n}"))[0] for n in range(600))
    assert len(firsts) == 6
    assert min(firsts.values()) > 70


def answer_next(plan, code):
    rater = plan.rater(code)
    photo = plan.upcoming(rater)[0]
    plan.record(rater, 0, photo, True)
    return photo


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 12))
def test_raters_in_turn_cover_the_photos_evenly(n_photos, per_rater, n_raters):
    plan, counts = Schedule(1, n_photos, per_rater, "seed"), np.zeros(n_photos)
    for code in map(str, range(n_raters)):
        photos = [answer_next(plan, code) for _ in range(min(per_rater, n_photos))]
        assert len(set(photos)) == len(photos)
        assert not plan.upcoming(plan.rater(code))
        counts[photos] += 1
    assert np.ptp(counts) <= 1


def test_raters_at_once_cover_the_photos_evenly():
    plan = Schedule(1, 200, 20, "seed")
    photos = [answer_next(plan, str(n)) for _ in range(20) for n in range(10)]
    assert sorted(photos) == list(range(200))


class Pages:
    """Raters who answer about the photo on their screen, as a page does."""

    def __init__(self, monkeypatch, seed, n_blocks=1):
        self.now = 1e9
        monkeypatch.setattr(schedule, "time", SimpleNamespace(time=lambda: self.now))
        self.plan = Schedule(n_blocks, 30, 10, str(seed), shuffle_blocks=True)
        self.random, self.screens = np.random.default_rng(seed), {}
        self.counts = np.zeros((n_blocks, 30), int)

    def open(self, code):
        self.now += 1
        self.screens[code] = self.plan.upcoming(self.plan.rater(code))

    def rate(self, codes):
        """Give an answer for each letter, in a random order."""
        for code in self.random.permutation(list(codes)):
            if code not in self.screens:
                self.open(code)
            rater, photo = self.plan.rater(code), self.screens[code][0]
            block = self.plan.block(rater)
            self.plan.record(rater, block, photo, True)
            self.counts[block, photo] += 1
            self.open(code)


@pytest.mark.parametrize("mishap", ["break", "corrected code"])
def test_a_mishap_leaves_no_gap(monkeypatch, mishap):
    for seed in range(200):
        pages = Pages(monkeypatch, seed)
        pages.rate("aaa")
        if mishap == "break":
            pages.now += 11 * 60
            pages.rate("bc" * 10)
            pages.rate("a" * 7)
        else:
            pages.open("mistyped")
            pages.rate("a" * 7 + "bc" * 10)
        assert (pages.counts == 1).all()


def test_a_rater_who_leaves_is_replaced_in_every_trait(monkeypatch):
    for seed in range(20):
        pages = Pages(monkeypatch, seed, n_blocks=2)
        pages.rate("ab" * 20 + "c" * 13)
        pages.now += 11 * 60
        pages.rate("d" * 20)
        assert pages.counts.min() == 1


def test_a_restart_leaves_no_gap(open_study, folder, output, rows):
    for number in range(6):
        Image.new("L", (8, 8), number).save(folder / f"{number}.png")
    for seed in range(15):
        output.unlink(missing_ok=True)
        study = open_study(per_rater=4)
        screens = {code: study.view(code) for code in "abc"}
        turns = np.random.default_rng(seed).permutation(list("abc" * 4))
        for number, code in enumerate(turns):
            if number == seed % 11:
                study = open_study()
            screens[code] = study.answer(code, 5, screens[code]["steps"][0]).json
        assert len({row["image"] for row in rows()}) == len(rows()) == 12
