"""The rules of rating: what a rater sees, and which answers and undos count.

Every request names the photo that it is about. A request that arrives late or twice
therefore cannot be counted twice, or be taken for an answer about the next photo.
"""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .gallery import Gallery
from .intro import Intro
from .ratings_file import Rating, RatingsFile
from .schedule import Rater, Schedule
from .settings import Settings
from .text import as_cell, clean_name, code_key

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

    def __init__(self, settings: Settings, gallery: Gallery, file: RatingsFile) -> None:
        self.settings, self.gallery, self.file = settings, gallery, file
        self.intro = Intro(settings.intro, settings.seed, file.beside("intro.csv"))
        self._traits = list(settings.traits)
        self._number_of = {name: number for number, name in enumerate(gallery.names)}
        self._schedule = Schedule(
            len(self._traits),
            len(gallery.names),
            settings.per_rater,
            settings.seed,
            settings.shuffle_traits,
        )
        self._spellings: dict[str, str] = {}
        self._answers: defaultdict[str, list[Rating]] = defaultdict(list)
        self._undos: Counter[str] = Counter()
        self._tenths_told: dict[str, int] = {}
        self._screens = file.beside("screens.log")
        self._lock = threading.Lock()
        self._resume()

    def greet(self, code: str, intro_read: str | None) -> dict[str, Any]:
        """Describe a code's progress, and record which intro its rater has read."""
        with self._visit(code) as rater:
            if intro_read == self.intro.version and self.intro.is_due(rater.code):
                self.intro.record(rater.code, _now())
            if rater.on_screen is not None:  # A greeting shows no photo.
                rater.on_screen = None
                self._log_screen(rater)
            return self._describe(rater)

    def view(self, code: str) -> dict[str, Any]:
        """Describe what the rater's page should show. No score is included."""
        with self._visit(code) as rater:
            view, answers = self._describe(rater), self._answers[rater.code]
            photos = [] if view["needs_intro"] else self._schedule.upcoming(rater)
            self._log_screen(rater)
            return view | {
                "steps": [self._step(rater, view["trait"], p) for p in photos],
                "last": self._step_of(rater, answers[-1]) if answers else None,
                "finish": "" if view["trait"] else self.settings.finish,
            }

    def answer(
        self, code: str, step: Step, score: int | None, response_time_ms: int | None
    ) -> bool:
        """Save a score, or None for a skip. Tell whether the file has this answer."""
        if score is not None and score not in self.settings.scores:
            raise ValueError("That score is not on the scale.")
        if (place := self._place_of(step)) is None:
            return False
        block, photo = place
        with self._visit(code) as rater:
            image, answers = self.gallery.names[photo], self._answers[rater.code]
            cells = image, step.trait, score, response_time_ms
            if rater.answered[place]:
                return any(answer[1:-1] == cells for answer in answers)
            if (
                not self._schedule.n_left(rater)[block]
                or step.undos < self._undos[rater.code]
                or (self.intro.is_due(rater.code) and not answers)
            ):
                return False
            rating = Rating(rater.code, *cells, _now())
            self.file.add(rating)
            self._note(rater, rating)
            return True

    def undo(self, code: str, step: Step) -> bool:
        """Remove a step's answer if it is the last. Tell whether the answer is gone."""
        if (place := self._place_of(step)) is None:
            return False
        with self._visit(code) as rater:
            answers = self._answers[rater.code]
            is_last = answers and self._place(answers[-1]) == place
            if is_last and step.undos >= self._undos[rater.code]:
                self.file.remove(answers[-1])
                answers.pop()
                self._schedule.take_back(rater, *place)
                self._undos[rater.code] += 1
            return not rater.answered[place]

    def progress(self) -> list[str]:
        """Return a line of progress for each rater who has answered."""
        with self._lock:
            raters = self._schedule.raters.values()
            return [self._progress(rater) for rater in raters if rater.answered.any()]

    def _resume(self) -> None:
        for rating in self.file.ratings:
            if rating.image in self._number_of and rating.trait in self._traits:
                self._note(self._schedule.rater(rating.rater), rating)
            self._spellings.setdefault(code_key(rating.rater), rating.rater)
        log = self._screens.read_bytes() if self._screens.exists() else b""
        for line in log.splitlines():
            with suppress(ValueError):  # A crash may have cut the line short.
                code, photo, last_seen = json.loads(line)
                rater = self._find(code)
                rater.on_screen = self.gallery.number_of_id.get(photo)
                rater.last_seen = last_seen

    def _log_screen(self, rater: Rater) -> None:
        """Note the rater's photo, so that a restart does not give it to another rater.

        The log only helps to spread the ratings evenly, so a failure is ignored.
        """
        if self.settings.per_rater:
            photo = "" if rater.on_screen is None else self.gallery.ids[rater.on_screen]
            with suppress(OSError), self._screens.open("a") as log:
                print(json.dumps([rater.code, photo, rater.last_seen]), file=log)

    @contextmanager
    def _visit(self, code: str) -> Iterator[Rater]:
        """Take the lock for one rater, and report each tenth of their progress."""
        code = as_cell(clean_name(code, "A code"))
        with self._lock:
            rater = self._find(code)
            yield rater
            tenths = 10 * self._schedule.n_done(rater) // self._schedule.n_steps
            if self._tenths_told.get(rater.code) != tenths:
                self._tenths_told[rater.code] = tenths
                self.file.tell(self._progress(rater))

    def _find(self, code: str) -> Rater:
        """Find or add a rater. An old file may have both 002 and 2, who stay apart."""
        if code.casefold() not in self._schedule.raters:
            key = code_key(code)
            if len(self._spellings) >= MAX_RATERS and key not in self._spellings:
                raise ValueError(f"This study is full, with {MAX_RATERS:,} raters.")
            code = self._spellings.setdefault(key, code)
        return self._schedule.rater(code)

    def _describe(self, rater: Rater) -> dict[str, Any]:
        block = self._schedule.block(rater)
        trait = None if block is None else self._traits[block]
        return {
            "rater": rater.code,
            "needs_intro": trait is not None and self.intro.is_due(rater.code),
            "scores": list(self.settings.scores),
            "aspect": self.gallery.aspect,
            "done": self._schedule.n_done(rater),
            "total": self._schedule.n_steps,
            "blocks_done": int(sum(self._schedule.n_left(rater) == 0)),
            "n_blocks": len(self._traits),
            "trait": trait,
            "wording": trait and self.settings.wordings[trait]._asdict(),
        }

    def _note(self, rater: Rater, rating: Rating) -> None:
        self._schedule.record(rater, *self._place(rating), rating.score is not None)
        self._answers[rater.code].append(rating)

    def _place(self, rating: Rating) -> tuple[int, int]:
        return self._traits.index(rating.trait), self._number_of[rating.image]

    def _place_of(self, step: Step) -> tuple[int, int] | None:
        """Return a step's block and photo, or None if a restart has removed either."""
        photo = self.gallery.number_of_id.get(step.photo)
        if photo is None or step.trait not in self._traits:
            return None
        return self._traits.index(step.trait), photo

    def _step(self, rater: Rater, trait: str, photo: int) -> dict[str, Any]:
        return Step(trait, self.gallery.ids[photo], self._undos[rater.code])._asdict()

    def _step_of(self, rater: Rater, rating: Rating) -> dict[str, Any]:
        return self._step(rater, rating.trait, self._number_of[rating.image])

    def _progress(self, rater: Rater) -> str:
        done, total = self._schedule.n_done(rater), self._schedule.n_steps
        return f"{rater.code}: {done:,} of {total:,}{', done' if done == total else ''}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
