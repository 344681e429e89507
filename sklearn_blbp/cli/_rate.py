"""``sklearn-blbp rate``: collect ratings of a folder's photos on a local web page."""

import signal
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from .._core.cache import set_cache_budget
from .._core.messages import count
from ._console import say, shows_progress
from ._output import check_outputs
from ._photos import photos_in

try:
    from .._collect.app import make_app
    from .._collect.collection import Collection
    from .._collect.gallery import Gallery
    from .._collect.intro import read_intro
    from .._collect.ratings_file import open_ratings
    from .._collect.server import is_loopback, link_to, listen, serve
    from .._collect.settings import save_settings, settle, with_photos
except ModuleNotFoundError as error:
    raise ImportError(
        f"The rating page needs {error.name}. In the clone of sklearn-blbp, run: "
        'pip install ".[rate]"'
    ) from error

_CACHE_BYTES = 2**27  # Enough for the landmarks. The large faces need no cache.


def run(options: Namespace) -> None:
    photos = photos_in(options.images)
    check_outputs([options.output], photos)
    with ExitStack() as stack:
        tell = stack.enter_context(_messenger())
        file = stack.enter_context(open_ratings(options.output, tell))
        settings = settle(
            file,
            traits=options.trait,
            questions=options.question,
            labels=options.labels,
            scale=options.scale,
            masked=options.masked,
            shuffle_traits=options.shuffle_traits,
            per_rater=options.per_rater,
            intro=options.intro and read_intro(options.intro.expanduser()),
            code_parameter=options.code_parameter,
            finish=options.finish,
        )
        listener = stack.enter_context(
            listen(options.host, options.port or settings.port)
        )
        address, port = listener.getsockname()[:2]
        gallery = _read_photos(options.images, photos, settings.seed, settings.masked)
        settings = with_photos(settings, gallery.digests, file)
        collection = Collection(settings, gallery, file)
        host = settings.host if is_loopback(address) else options.host
        save_settings(replace(settings, host=host, port=port), file)
        file.restore()

        with suppress(KeyboardInterrupt):
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.default_int_handler)
            print(link_to(address, port, settings.token), flush=True)
            say("\n".join(_welcome(collection, address)))
            serve(make_app(collection), listener)
        file.restore()

    from .._collect.summary import summarise  # Slow to import, so not at the start.

    for line in collection.progress():
        print(line)
    for trait in settings.traits:
        print(summarise(file.ratings, trait, gallery.names))


@contextmanager
def _messenger() -> Iterator[Callable[[str], object]]:
    """Print from another thread, so that a paused terminal does not block raters."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda message: thread.submit(say, message)


def _read_photos(folder: Path, photos: list[Path], seed: str, masked: bool) -> Gallery:
    if masked:
        set_cache_budget(_CACHE_BYTES)
    gallery = Gallery(folder, photos, seed, masked, shows_progress())
    for path, fault in sorted(gallery.faults.items()):
        say(f"warning: Left out {str(path)!r}: {fault}")
    if not gallery.names:
        raise ValueError(f"No photo in '{folder}' can be shown.")
    return gallery


def _welcome(collection: Collection, address: str) -> Iterator[str]:
    """Describe the whole study, so that the researcher can check it before it runs."""
    settings, n_photos = collection.settings, len(collection.gallery.names)
    reach = (
        "It opens on this computer only."
        if is_loopback(address)
        else "Anyone on the network who has the link can see the photos, unencrypted."
    )
    yield f"Open this link to rate {count(n_photos, 'photo')}. {reach}"
    if settings.host and is_loopback(address):
        yield f"For the link that other devices had, give --host {settings.host} again."
    if settings.code_parameter:
        yield f"Add ?{settings.code_parameter}= and the rater's code to the link."
    low, high = settings.scale
    for trait in settings.traits:
        question, low_label, high_label = settings.wordings[trait]
        yield f"  {trait}: {question} From {low} ({low_label}) to {high} ({high_label})"
    n_each = min(settings.per_rater or n_photos, n_photos)
    shown = count(n_each, "masked face" if settings.masked else "photo")
    order = ", and the traits in a random order" if settings.shuffle_traits else ""
    yield f"  Each rater gets {shown}{order}."
    if settings.intro:
        yield f"  Intro: {shorten(settings.intro, 70)}"
    if settings.finish:
        yield f"  Finish: {settings.finish}"
    yield f"Ratings go to '{collection.file.path}'. Press Ctrl-C to stop."
    yield from collection.progress()
