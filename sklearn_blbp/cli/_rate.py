"""``sklearn-blbp rate``: collect ratings of a folder's photos on a local web page."""

import signal
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from .._core.cache import set_cache_budget
from .._core.messages import count
from ._console import say, shows_progress
from ._output import check_outputs
from ._photos import photos_in

try:
    from .._collect.app import make_app
    from .._collect.collection import Collection
    from .._collect.gallery import Gallery
    from .._collect.ratings_file import open_ratings
    from .._collect.server import is_loopback, link_to, listen, serve
    from .._collect.settings import save_settings, settle
    from .._collect.summary import summarise
    from .._collect.task import make_task
except ModuleNotFoundError as error:
    raise ImportError(
        f"The rating page needs {error.name}. In the clone of sklearn-blbp, run: "
        'pip install ".[rate]"'
    ) from error

_CACHE_BYTES = 2**27  # Enough for the landmarks. The large faces need no cache.


def run(options: Namespace) -> None:
    task = make_task(
        options.trait,
        options.question,
        options.labels,
        options.scale,
        options.per_rater,
        options.masked,
    )
    photos = photos_in(options.images)
    check_outputs([options.output], photos)
    with ExitStack() as stack:
        tell = stack.enter_context(_messenger())
        file = stack.enter_context(open_ratings(options.output, tell))
        settings = settle(task, file)
        listener = stack.enter_context(
            listen(options.host, options.port or settings.port)
        )
        address, port = listener.getsockname()[:2]
        gallery = _read_photos(options.images, photos, settings.seed, task.masked)
        collection = Collection(task, gallery, file, settings.seed, tell)
        app = make_app(collection, settings.token)
        save_settings(replace(settings, port=port), file.path)
        file.restore()

        with suppress(KeyboardInterrupt):
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.default_int_handler)
            print(link_to(address, port, settings.token), flush=True)
            tell(_welcome(collection, address))
            serve(app, listener)
        file.restore()

    for line in collection.progress():
        print(line)
    for trait in task.traits:
        print(summarise(file.ratings, trait))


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


def _welcome(collection: Collection, address: str) -> str:
    reach = (
        "It opens on this computer only."
        if is_loopback(address)
        else "Anyone on the network who has the link can see the photos, unencrypted."
    )
    return "\n".join(
        [
            f"Open this link to rate {count(len(collection.gallery.names), 'photo')}. "
            f"{reach}",
            f"Ratings go to '{collection.file.path}'. Press Ctrl-C to stop.",
            *collection.progress(),
        ]
    )
