"""The rules of rating: what a rater sees, and which answers and undos count.

Every request names the photo that it is about. A request that arrives late or twice
therefore cannot be counted twice, or be taken for an answer about the next photo.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .._core.messages import count, some_of
from .gallery import Gallery
from .ratings_file import Rating, RatingsFile
from .schedule import Rater, Schedule
from .task import RatingTask
from .text import as_cell, clean_name

MAX_RATERS = 10_000


class Step(NamedTuple):
    """One question about one photo, as the page names it in a request.

    ``undos`` is the number of undos that the rater had made when the page got this
    step. If the rater has made more since then, the request is out of date.
    """

    trait: str
    photo: str
    undos: int


class Collection:
    """A running study, safe to call from many threads."""

    def __init__(
        self,
        task: RatingTask,
        gallery: Gallery,
        file: RatingsFile,
        seed: str,
        tell: Callable[[str], object],
    ) -> None:
        self.task, self.gallery, self.file, self.tell = task, gallery, file, tell
        self._traits = list(task.traits)
        self._number_of = {name: number for number, name in enumerate(gallery.names)}
        self._schedule = Schedule(
            len(self._traits), len(gallery.names), task.per_rater, seed
        )
        self._undoable: dict[str, Rating] = {}
        self._undos: Counter[str] = Counter()
        self._tenths_told: dict[str, int] = {}
        self._lock = threading.Lock()
        self._resume()

    def view(self, code: str) -> dict[str, Any]:
        """Describe what the rater's page should show. No score is included."""
        with self._visit(code) as rater:
            block, last = self._schedule.block(rater), self._undoable.get(rater.code)
            trait = None if block is None else self._traits[block]
            queue = self._schedule.upcoming(rater)
            return {
                "scores": list(self.task.scores),
                "aspect": self.gallery.aspect,
                "done": self._schedule.n_done(rater),
                "total": self._schedule.n_steps,
                "block": block,
                "n_blocks": len(self._traits),
                "wording": trait and self.task.traits[trait]._asdict(),
                "steps": [
                    self._step(rater, trait, p)._asdict() for p in queue if trait
                ],
                "last": last and self._step_of(rater, last)._asdict(),
            }

    def answer(
        self, code: str, step: Step, score: int | None, response_time_ms: int | None
    ) -> bool:
        """Save a score, or None for a skip. Return False for an outdated step."""
        if score is not None and score not in self.task.scores:
            raise ValueError("That score is not on the scale.")
        photo = self.gallery.number_of_id.get(step.photo)
        with self._visit(code) as rater:
            block = self._schedule.block(rater)
            if (
                block is None
                or photo is None
                or step.trait != self._traits[block]
                or step.undos < self._undos[rater.code]
                or rater.answered[block, photo]
            ):
                return False
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            image = self.gallery.names[photo]
            rating = Rating(rater.code, image, step.trait, score, response_time_ms, now)
            self.file.add(rating)
            self._note(rater, rating)
            return True

    def undo(self, code: str, step: Step) -> bool:
        """Remove the rater's last answer. Return False for any other step."""
        with self._visit(code) as rater:
            last = self._undoable.get(rater.code)
            if (
                last is None
                or (step.trait, step.photo) != self._step_of(rater, last)[:2]
                or step.undos < self._undos[rater.code]
            ):
                return False
            self.file.remove(last)
            self._schedule.take_back(rater, *self._place(last))
            del self._undoable[rater.code]
            self._undos[rater.code] += 1
            return True

    def progress(self) -> list[str]:
        """Return a line of progress for each rater who has answered."""
        with self._lock:
            raters = self._schedule.raters.values()
            return [self._progress(rater) for rater in raters if rater.answered.any()]

    def _resume(self) -> None:
        ratings = self.file.ratings
        rated = {rating.image for rating in ratings}
        if absent := sorted(rated - self._number_of.keys()):
            fault = (
                f"'{self.file.path}' has ratings of {count(len(absent), 'photo')} "
                f"that cannot be shown from this folder: {some_of(absent)}."
            )
            if len(absent) == len(rated):
                raise ValueError(f"{fault} Give their folder, or another --output.")
            self.tell(f"warning: {fault} They stay in the file.")
        for rating in ratings:
            if rating.image in self._number_of and rating.trait in self._traits:
                self._note(self._schedule.rater(rating.rater), rating)

    @contextmanager
    def _visit(self, code: str) -> Iterator[Rater]:
        """Take the lock for one rater, and report each tenth of their progress."""
        code = as_cell(clean_name(code, "A code"))
        with self._lock:
            raters = self._schedule.raters
            if len(raters) >= MAX_RATERS and code.casefold() not in raters:
                raise ValueError(f"This study is full, with {MAX_RATERS:,} raters.")
            rater = self._schedule.rater(code)
            yield rater
            tenths = 10 * self._schedule.n_done(rater) // self._schedule.n_steps
            if self._tenths_told.get(rater.code) != tenths:
                self._tenths_told[rater.code] = tenths
                self.tell(self._progress(rater))

    def _note(self, rater: Rater, rating: Rating) -> None:
        self._schedule.record(rater, *self._place(rating))
        self._undoable[rater.code] = rating

    def _place(self, rating: Rating) -> tuple[int, int, bool]:
        block = self._traits.index(rating.trait)
        return block, self._number_of[rating.image], rating.score is not None

    def _step(self, rater: Rater, trait: str, photo: int) -> Step:
        return Step(trait, self.gallery.ids[photo], self._undos[rater.code])

    def _step_of(self, rater: Rater, rating: Rating) -> Step:
        return self._step(rater, rating.trait, self._number_of[rating.image])

    def _progress(self, rater: Rater) -> str:
        done, total = self._schedule.n_done(rater), self._schedule.n_steps
        return f"{rater.code}: {done:,} of {total:,}{', done' if done == total else ''}"
