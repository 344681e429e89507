"""The settings file, which lets a study resume with the same link, task and photos."""

import json
import secrets
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from .._core.messages import count, some_of
from . import durable
from .ratings_file import RatingsFile
from .task import RatingTask, Wording, apply_options

FORMAT = 2  # Format 1 has no number, and only some of the fields.


@dataclass(frozen=True)
class Settings(RatingTask):
    """A task, its link, and the SHA-256 digest of each photo's file.

    The ``token`` is part of the link. The ``seed`` stays on the server, and sets the
    raters' orders and the photos' ids. ``host`` is the last address that other devices
    could reach. It is only a reminder, so that no study is opened to a network unasked.
    """

    host: str = ""
    port: int = 0
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    seed: str = field(default_factory=lambda: secrets.token_hex(16))
    photos: dict[str, str] = field(default_factory=dict)


def settle(file: RatingsFile, **options: Any) -> Settings:
    """Resume the file's study or start a new study, with the command's options.

    Once there are ratings, options that would change their meaning are refused.
    """
    path, ratings = file.beside("settings.json"), file.ratings
    if not (file.path.exists() and path.exists()):
        if ratings:
            raise ValueError(
                f"The scale of '{file.path}' is unknown, because '{path.name}' is not "
                "beside it. Put that file back, or choose another --output."
            )
        return apply_options(Settings(), **options)

    saved = _read(path)
    wanted = apply_options(saved, **options)
    rated = {rating.trait for rating in ratings}
    if conflict := _conflict(saved, wanted, rated):
        if ratings:
            raise ValueError(
                f"'{file.path}' was rated {conflict}. To resume, give only the folder "
                "and --output. For a different study, choose another --output."
            )
        # A new link keeps pages that still show the old task from answering.
        wanted = replace(wanted, token=Settings().token)
    for rating in ratings:
        if rating.score is not None and rating.score not in wanted.scores:
            raise ValueError(
                f"'{file.path}' has a score of {rating.score} for '{rating.image}', "
                "which is off the scale. Correct it, or choose another --output."
            )
    if not saved.traits and wanted.per_rater is None:
        file.tell(
            "warning: The version that began this study did not store --per-rater. If "
            "the study had that limit, stop now and give the option once more."
        )
    in_use = rated | set(wanted.traits)
    wordings = {t: wording for t, wording in wanted.wordings.items() if t in in_use}
    return replace(wanted, wordings=wordings)


def with_photos(
    settings: Settings, photos: dict[str, str], file: RatingsFile
) -> Settings:
    """Add the photos' digests, after checking that the rated photos are the same."""
    rated = {rating.image for rating in file.ratings}
    newcomers = {digest for _, digest in photos.items() - settings.photos.items()}
    if changed := [
        name
        for name, digest in settings.photos.items()
        if name in rated
        and (photos[name] != digest if name in photos else digest in newcomers)
    ]:
        raise ValueError(
            f"'{file.path}' has ratings of {count(len(changed), 'photo')} that someone "
            f"has since renamed, replaced or edited: {some_of(changed)}. Put the "
            "original files back under these names, or choose another --output."
        )
    if absent := sorted(rated - photos.keys()):
        fault = (
            f"'{file.path}' has ratings of {count(len(absent), 'photo')} that cannot "
            f"be shown from this folder: {some_of(absent)}."
        )
        if len(absent) == len(rated):
            raise ValueError(f"{fault} Give their folder, or another --output.")
        file.tell(f"warning: {fault} They stay in the file.")
    return replace(settings, photos=settings.photos | photos)


def save_settings(settings: Settings, file: RatingsFile) -> None:
    """Write the settings where only their owner can read the token."""
    text = json.dumps({"format": FORMAT} | asdict(settings), indent=2)
    durable.replace(file.beside("settings.json"), f"{text}\n".encode(), private=True)


def _read(path: Path) -> Settings:
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format", 1) > FORMAT:
            raise RuntimeError(f"'{path}' needs a later version of sklearn-blbp.")
        wordings = {t: Wording(*texts) for t, texts in fields.pop("wordings").items()}
        return Settings(scale=tuple(fields.pop("scale")), wordings=wordings, **fields)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"'{path}' is damaged. Put back a copy, or choose another --output."
        ) from error


def _conflict(saved: Settings, wanted: Settings, rated: set[str]) -> str | None:
    if saved.scores != wanted.scores:
        return "with --scale {} {}".format(*saved.scale)
    if saved.masked != wanted.masked:
        return "without --masked"
    if rated.intersection(saved.traits) - set(wanted.traits):
        return "with " + " ".join(f"--trait {trait!r}" for trait in saved.traits)
    for trait, wording in saved.wordings.items():
        if wanted.wordings[trait] != wording:
            return "with --question {!r} --labels {!r} {!r}".format(*wording)
    return None
