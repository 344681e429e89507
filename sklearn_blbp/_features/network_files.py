"""Find a pretrained network's files: in a folder, in a cache, or by download."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_128, xxh3_128_hexdigest

DEFAULT_NETWORK = "google/siglip2-base-patch16-224"
PINNED_REVISIONS = {
    DEFAULT_NETWORK: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}
_FILES = _CONFIG, _WEIGHTS = "config.json", "model.safetensors"  # Neither holds code.
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def check_extra() -> None:
    """Say how to install PyTorch and transformers, if either is absent."""
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ImportError(
            "Pretrained blocks need the extra 'deep'. For a CPU, without gigabytes of "
            "CUDA, run: pip install torch --index-url "
            "https://download.pytorch.org/whl/cpu && pip install transformers"
        )


def find_network(
    model: str | os.PathLike[str], revision: str | None
) -> tuple[Path, str | None]:
    """Return the folder with the network's files and, for a hub name, its commit."""
    folder = Path(model).expanduser()
    if isinstance(model, str) and _HUB_NAME.fullmatch(model) and not folder.is_dir():
        revision = revision or PINNED_REVISIONS.get(model)
        # If the folder "networks" exists, "networks/sigilp" is a mistyped path.
        if revision or not folder.parent.is_dir():
            folder = _cached(model, revision) or _download(model, revision)
            return folder, folder.name
    if not _is_complete(folder):
        raise FileNotFoundError(
            f"model='{model}' must be a folder with {_CONFIG} and {_WEIGHTS}. For a "
            "network on the hub, give 'owner/name' and a revision, such as 'main'."
        )
    return folder, None


def name_to_save(model: str | os.PathLike[str]) -> str:
    """Spell a folder so that it is not taken for a hub name where it is absent."""
    name = str(model)
    is_folder = isinstance(model, os.PathLike) or Path(name).is_dir()
    return f"./{name}" if is_folder and _HUB_NAME.fullmatch(name) else name


def network_hash(folder: Path, commit_hash: str | None = None) -> str:
    """Return the hash of the weights, a hyphen, and the hash of the configuration.

    ``commit_hash`` is an earlier result for the same commit of the hub. It saves
    reading gigabytes of weights, unless they were put into the hub's cache by hand.
    """
    path = folder / _WEIGHTS
    if commit_hash and path.is_symlink():  # The hub's client links what it downloads.
        weights = commit_hash.partition("-")[0]
    else:
        file = path.stat()
        weights = _hash(
            path.resolve(), file.st_size, file.st_mtime_ns, file.st_ctime_ns
        )
    # White space is ignored, because Git changes the ends of lines on Windows.
    config = b"".join((folder / _CONFIG).read_bytes().split())
    return f"{weights}-{xxh3_128_hexdigest(config)}"


@cache
def _hash(path: Path, *_stamps: int) -> str:
    """Hash a file, once for as long as its size and times stay the same."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _FILES)


def _cached(model: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(model, _WEIGHTS, revision=revision)
    folder = Path(path).parent if isinstance(path, str | os.PathLike) else None
    return folder if folder and _is_complete(folder) else None


def _download(model: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    try:
        with _without_telemetry():
            # One request that is not retried, so that being offline shows at once.
            url = hub.hf_hub_url(model, _CONFIG, revision=revision)
            hub.get_hf_file_metadata(url, timeout=20)
            paths = [hub.hf_hub_download(model, f, revision=revision) for f in _FILES]
    except Exception as error:  # The hub raises the errors of its HTTP library too.
        place = "a folder, and give that as the model"
        if revision and len(revision) == 40:  # The cache knows a commit by its folder.
            name = f"models--{model.replace('/', '--')}"
            place = f"'{Path(hub.constants.HF_HUB_CACHE, name, 'snapshots', revision)}'"
        raise OSError(
            f"'{model}' is not a folder, and cannot be downloaded. "
            f"{type(error).__name__}: {error}\n"
            f"To work offline, fetch {_CONFIG} and {_WEIGHTS} from "
            f"https://huggingface.co/{model}/tree/{revision or 'main'} into {place}."
        ) from error
    return Path(paths[-1]).parent


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """Set the hub's constant, as it reads its environment variable only on import."""
    from huggingface_hub import constants

    before = constants.HF_HUB_DISABLE_TELEMETRY
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before
