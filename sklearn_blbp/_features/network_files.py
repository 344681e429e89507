"""Find a pretrained network's files: in a folder, in a cache, or by download."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_128

DEFAULT_NETWORK = "google/siglip-base-patch16-224"
PINNED_REVISIONS = {DEFAULT_NETWORK: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}
_FILES = ("config.json", "model.safetensors")  # Neither can hold code.


def check_extra() -> None:
    """Say how to install PyTorch and transformers, if either is absent."""
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ImportError(
            "Pretrained blocks need the extra 'deep'. For a CPU, without gigabytes of "
            "CUDA, run: pip install torch --index-url "
            "https://download.pytorch.org/whl/cpu && pip install transformers"
        )


def find_network(model: str, revision: str | None) -> tuple[Path, str | None]:
    """Return the folder with the network's files and, for a hub name, its commit."""
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        if not _is_complete(folder):
            raise FileNotFoundError(
                f"model='{model}' must be a folder with {' and '.join(_FILES)}."
            )
        return folder, None
    revision = revision or PINNED_REVISIONS.get(model)
    folder = _cached(model, revision) or _download(model, revision)
    return folder, folder.name


def weights_hash(folder: Path) -> str:
    """Hash the weights, once for as long as their file stays as it is."""
    status = (path := (folder / _FILES[1]).resolve()).stat()
    return _hash(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _hash(path: Path, *_stamps: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _FILES)


def _cached(model: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(model, _FILES[1], revision=revision)
    folder = Path(path).parent if isinstance(path, str | os.PathLike) else None
    return folder if folder and _is_complete(folder) else None


def _download(model: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    try:
        with _without_telemetry():
            # One request that is not retried, so that being offline shows at once.
            url = hub.hf_hub_url(model, _FILES[0], revision=revision)
            hub.get_hf_file_metadata(url, timeout=20)
            paths = [hub.hf_hub_download(model, f, revision=revision) for f in _FILES]
    except Exception as error:  # The hub raises the errors of its HTTP library too.
        place = "a folder, and give that as the model"
        if revision and len(revision) == 40:  # The cache knows a commit by its folder.
            name = f"models--{model.replace('/', '--')}"
            place = f"'{Path(hub.constants.HF_HUB_CACHE, name, 'snapshots', revision)}'"
        raise OSError(
            f"Cannot download '{model}' ({type(error).__name__}). Fetch "
            f"{' and '.join(_FILES)} from https://huggingface.co/{model}/tree/"
            f"{revision or 'main'} into {place}."
        ) from None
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
