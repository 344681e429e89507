"""Which photos each rater gets next. Blocks and photos are known by their numbers."""

import time
from dataclasses import dataclass

import numpy as np

from .text import code_key, opaque_id

QUEUE_LENGTH = 4  # The photo on screen, and those that the page preloads.
_SECONDS_HELD = 600  # After so long a pause, a rater may never answer.


@dataclass
class Rater:
    """One rater's place. The arrays have a row per block and a column per photo."""

    code: str
    answered: np.ndarray
    scored: np.ndarray
    block: int | None = None
    on_screen: int | None = None
    last_seen: float = 0


class Schedule:
    """Give each rater a random order, and with ``per_rater`` the least rated photos.

    Only the photo on screen is promised to a rater. The next photos are chosen again
    after every answer, so a rater who pauses or gives up leaves no gap. A rater gets
    the same photos in every block.
    """

    def __init__(
        self,
        n_blocks: int,
        n_photos: int,
        per_rater: int | None,
        seed: str,
        shuffle_blocks: bool = False,
    ) -> None:
        self.block_length = min(per_rater or n_photos, n_photos)
        self.n_steps = n_blocks * self.block_length
        self.raters: dict[str, Rater] = {}
        self._shape = n_blocks, n_photos
        self._n_raters, self._n_ratings = np.zeros((2, n_photos), int)
        self._seed, self._shuffle_blocks = seed, shuffle_blocks

    def rater(self, code: str) -> Rater:
        """Find or add a rater, whatever the letter case of the code."""
        key = code.casefold()
        if key not in self.raters:
            self.raters[key] = Rater(code, *np.zeros((2, *self._shape), bool))
        return self.raters[key]

    def n_left(self, rater: Rater) -> np.ndarray:
        """Count the answers that the rater has yet to give in each block."""
        return (self.block_length - rater.answered.sum(axis=1)).clip(0)

    def n_done(self, rater: Rater) -> int:
        """Count the rater's answers, out of ``n_steps``."""
        return self.n_steps - int(self.n_left(rater).sum())

    def block(self, rater: Rater) -> int | None:
        """Return the rater's block, or None at the end. A begun block comes first."""
        n_left = self.n_left(rater)
        if rater.block is not None and n_left[rater.block]:
            return rater.block
        order = np.arange(len(n_left))
        if self._shuffle_blocks:
            order = self._random_order(rater, "blocks", len(n_left))
        return next((int(block) for block in order if n_left[block]), None)

    def record(self, rater: Rater, block: int, photo: int, has_score: bool) -> None:
        """Count an answer."""
        self._set_scored(rater, block, photo, has_score)
        rater.answered[block, photo] = True
        rater.block, rater.on_screen = block, None

    def take_back(self, rater: Rater, block: int, photo: int) -> None:
        """Forget an answer, and put its photo back on the rater's screen."""
        self._set_scored(rater, block, photo, False)
        rater.answered[block, photo] = False
        rater.block, rater.on_screen, rater.last_seen = block, photo, time.time()

    def upcoming(self, rater: Rater) -> list[int]:
        """List the photo to show now, and those that will probably follow it."""
        if (block := self.block(rater)) is None:
            return []
        photos = self._random_order(rater, f"block {block}", self._shape[1])
        photos = photos[~rater.answered[block, photos]]
        if self.block_length < self._shape[1]:
            photos = self._least_rated_first(rater, photos)
        if rater.on_screen in photos.tolist() and _is_active(rater):
            photos = np.r_[rater.on_screen, photos[photos != rater.on_screen]]
        rater.on_screen, rater.last_seen = int(photos[0]), time.time()
        return photos[: min(QUEUE_LENGTH, self.n_left(rater)[block])].tolist()

    def _set_scored(self, rater: Rater, block: int, photo: int, value: bool) -> None:
        before = rater.scored[:, photo].sum()
        rater.scored[block, photo] = value
        after = rater.scored[:, photo].sum()
        self._n_ratings[photo] += after - before
        self._n_raters[photo] += np.sign(after) - np.sign(before)

    def _random_order(self, rater: Rater, what: str, length: int) -> np.ndarray:
        key = opaque_id(self._seed, f"{what} {code_key(rater.code)}")
        return np.random.default_rng(int(key, 16)).random(length).argsort()

    def _least_rated_first(self, rater: Rater, photos: np.ndarray) -> np.ndarray:
        """Sort photos by their need of this rater. Ties keep their random order."""
        n_expected, last_shown = self._n_raters.copy(), np.zeros(self._shape[1])
        for other in self.raters.values():
            photo = other.on_screen
            if other is rater or photo is None or other.scored[:, photo].any():
                continue
            n_expected[photo] += _is_active(other)
            last_shown[photo] = max(last_shown[photo], other.last_seen)
        # Among equally rated photos, those on nobody's screen come first. Next come
        # those that have waited longest, because their rater has most likely left.
        needs = np.array([n_expected, self._n_raters, last_shown, self._n_ratings])
        # The photos of the rater's other blocks come before all others.
        is_new = ~rater.answered.any(axis=0)
        keys = np.vstack([is_new, needs * is_new])
        return photos[np.lexsort(keys[::-1, photos])]


def _is_active(rater: Rater) -> bool:
    return time.time() - rater.last_seen < _SECONDS_HELD
