"""The settings file, which keeps a study's link and questions between runs."""

import json
import secrets
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from . import durable
from .ratings_file import RatingsFile
from .task import RatingTask


@dataclass(frozen=True)
class Settings:
    """The ``token`` is part of the link. The secret ``seed`` sets orders and ids."""

    scale: list[int]
    masked: bool
    wordings: dict[str, list[str]]
    port: int = 0
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    seed: str = field(default_factory=lambda: secrets.token_hex(16))


def settle(task: RatingTask, file: RatingsFile) -> Settings:
    """Resume the file's study or start a new study. Refuse to change a rated task."""
    wanted = Settings(
        [task.scores[0], task.scores[-1]],
        task.masked,
        {trait: list(wording) for trait, wording in task.traits.items()},
    )
    path, ratings = _beside(file.path), file.ratings
    saved = _read(path) if file.path.exists() and path.exists() else None
    conflict = saved and _conflict(saved, wanted)
    if not ratings and (saved is None or conflict):
        return wanted  # The link is new, so pages with the old scale stop working.
    if saved is None:
        raise ValueError(
            f"The scale of '{file.path}' is unknown, because '{path.name}' is not "
            "beside it. Put that file back, or choose another --output."
        )
    if conflict:
        raise ValueError(
            f"'{file.path}' was rated {conflict}. Use the same options, or choose "
            "another --output."
        )
    for rating in ratings:
        if rating.score is not None and rating.score not in task.scores:
            raise ValueError(
                f"'{file.path}' has a score of {rating.score} for '{rating.image}', "
                "which is off the scale. Correct it, or choose another --output."
            )
    return replace(saved, wordings=saved.wordings | wanted.wordings)


def save_settings(settings: Settings, ratings_path: Path) -> None:
    """Write the settings where only their owner can read the token."""
    text = json.dumps(asdict(settings), indent=2)
    durable.replace(_beside(ratings_path), f"{text}\n".encode(), private=True)


def _beside(ratings_path: Path) -> Path:
    return ratings_path.with_name(f"{ratings_path.name}.settings.json")


def _read(path: Path) -> Settings:
    try:
        return Settings(**json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"'{path}' is damaged. Put back a copy, or choose another --output."
        ) from error


def _conflict(saved: Settings, wanted: Settings) -> str | None:
    if saved.scale != wanted.scale:
        return "with --scale {} {}".format(*saved.scale)
    if saved.masked != wanted.masked:
        return "with --masked" if saved.masked else "without --masked"
    for trait, wording in saved.wordings.items():
        if wanted.wordings.get(trait, wording) != wording:
            return "with --question {!r} --labels {!r} {!r}".format(*wording)
    return None
