"""Which photos each rater gets next. Blocks and photos are known by their numbers."""

import time
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

QUEUE_LENGTH = 4  # The photo on screen, and those that the page preloads.
_SECONDS_HELD = 600  # After so long a pause, a rater's queue goes to other raters.


@dataclass
class Rater:
    """One rater's place. ``answered`` has a row per block and a column per photo."""

    code: str
    answered: np.ndarray
    queue: list[int] = field(default_factory=list)
    queue_block: int | None = None
    queued_at: float = 0


class Schedule:
    """Give each rater a random order, and with ``per_rater`` the least rated photos.

    Photos are assigned a few at a time, so a rater who gives up leaves no gap. A rater
    gets the same photos in every block.
    """

    def __init__(
        self, n_blocks: int, n_photos: int, per_rater: int | None, seed: str
    ) -> None:
        self.block_length = min(per_rater or n_photos, n_photos)
        self.n_steps = n_blocks * self.block_length
        self.raters: dict[str, Rater] = {}
        self._n_ratings = np.zeros((n_blocks, n_photos), int)
        self._seed = seed

    def rater(self, code: str) -> Rater:
        """Find or add a rater. Letter case is ignored, because phones add capitals."""
        key = code.casefold()
        if key not in self.raters:
            self.raters[key] = Rater(code, np.zeros(self._n_ratings.shape, bool))
        return self.raters[key]

    def n_done(self, rater: Rater) -> int:
        """Count the rater's answers, out of ``n_steps``."""
        return self.n_steps - int(self._n_left(rater).sum())

    def block(self, rater: Rater) -> int | None:
        """Return the block that the rater is in, or None after the last."""
        return next((block for block, n in enumerate(self._n_left(rater)) if n), None)

    def record(self, rater: Rater, block: int, photo: int, has_score: bool) -> None:
        """Count an answer, and take its photo out of the rater's queue."""
        rater.answered[block, photo] = True
        self._n_ratings[block, photo] += has_score
        rater.queue = [queued for queued in rater.queue if queued != photo]

    def take_back(self, rater: Rater, block: int, photo: int, has_score: bool) -> None:
        """Forget an answer, and make its photo the next."""
        rater.answered[block, photo] = False
        self._n_ratings[block, photo] -= has_score
        rater.queue = [photo, *(rater.queue if rater.queue_block == block else [])]
        rater.queue_block = block

    def upcoming(self, rater: Rater) -> list[int]:
        """List the rater's next photos in the present block."""
        block = self.block(rater)
        if block != rater.queue_block:
            rater.queue, rater.queue_block = [], block
        if block is not None:
            length = min(QUEUE_LENGTH, self._n_left(rater)[block])
            if len(rater.queue) < length:
                rater.queue += self._by_priority(rater, block)[:length].tolist()
            del rater.queue[length:]
            rater.queued_at = time.monotonic()
        return rater.queue

    def _n_left(self, rater: Rater) -> np.ndarray:
        return (self.block_length - rater.answered.sum(axis=1)).clip(0)

    def _by_priority(self, rater: Rater, block: int) -> np.ndarray:
        """Sort the photos that the rater has neither answered nor queued."""
        n_photos = self._n_ratings.shape[1]
        key = sha256(f"{self._seed} {block} {rater.code.casefold()}".encode())
        order = np.random.default_rng(int(key.hexdigest(), 16)).permutation(n_photos)
        is_taken = rater.answered[block].copy()
        is_taken[rater.queue] = True
        order = order[~is_taken[order]]
        if self.block_length == n_photos:
            return order
        rated = self._n_ratings[block]
        expected = rated + np.bincount(self._held(block), minlength=n_photos)
        is_new = ~rater.answered.any(axis=0)
        # Photos from the rater's other blocks come first. The sort is stable, so they
        # keep their random order, as do photos that are rated equally often.
        keys = np.array([rated, expected + 1]) * is_new
        return order[np.lexsort(keys[:, order])]

    def _held(self, block: int) -> np.ndarray:
        """List the photos that active raters are about to rate."""
        since = time.monotonic() - _SECONDS_HELD
        queues = [
            rater.queue
            for rater in self.raters.values()
            if rater.queue_block == block and rater.queued_at > since
        ]
        return np.array([photo for queue in queues for photo in queue], int)
