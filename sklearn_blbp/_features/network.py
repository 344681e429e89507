"""Run a frozen vision transformer. PyTorch is imported on first use."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_info

_SIDE = 224  # For the networks that take any size.


class _Family(NamedTuple):
    class_name: str
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    takes_any_size: bool


_SIGLIP = _Family("SiglipVisionModel", (0.5,) * 3, (0.5,) * 3, False)
_DINO = _Family("Dinov2Model", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), True)
_FAMILIES = {
    "siglip": _SIGLIP,
    "siglip_vision_model": _SIGLIP,
    "dinov2": _DINO,
    "dinov2_with_registers": _DINO._replace(class_name="Dinov2WithRegistersModel"),
}


class Network:
    """A network's vision tower, ready on a device."""

    def __init__(self, folder: Path, device: str, precision: str) -> None:
        kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
        if kind not in _FAMILIES:
            raise ValueError(f"model must be SigLIP or DINOv2; '{folder}' is {kind!r}.")
        self._family = family = _FAMILIES[kind]
        self._tower = _load(folder, family).to(device).eval()
        _set_precision(self._tower, precision)
        config = self._tower.config
        self.depth, self.width = config.num_hidden_layers, config.hidden_size
        self.side = config.image_size
        if family.takes_any_size:
            self.side = min(self.side, _SIDE)
        self.n_patches = self.side // config.patch_size

    def __call__(
        self, crops: np.ndarray, layer: int, grid: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give RGB crops' (n, blocks, width) mean tokens and (n, 1, width) output."""
        return _on_new_thread(self._embed, crops, layer, grid)

    def _embed(
        self, crops: np.ndarray, layer: int, grid: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        import torch
        from torch.nn.functional import adaptive_avg_pool2d, layer_norm

        mean, deviation = np.array([self._family.mean, self._family.deviation], "f4")
        pixels = torch.from_numpy((crops / np.float32(255) - mean) / deviation)
        pixels = pixels.permute(0, 3, 1, 2).to(self._tower.device)
        with torch.inference_mode():
            output = self._tower(pixel_values=pixels, output_hidden_states=True)
            # Any class and register tokens come before those of the patches.
            tokens = output.hidden_states[layer][:, -(self.n_patches**2) :]
            tokens = layer_norm(tokens.cpu().float(), (self.width,))
            planes = tokens.mT.unflatten(2, (self.n_patches, self.n_patches))
            blocks = adaptive_avg_pool2d(planes, grid).flatten(2).mT
            summary = output.pooler_output
            if summary is None:  # Some SigLIP networks are saved without their head.
                summary = output.last_hidden_state.mean(dim=1)
            return blocks.numpy(), summary[:, None].cpu().float().numpy()


@lru_cache(maxsize=2)
def load_network(folder: Path, _hash: str, device: str, precision: str) -> Network:
    """Load a network once for all folds and clones, and again if its files change."""
    return _on_new_thread(Network, folder, device, precision)


def _on_new_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call PyTorch on a new thread, within the calling thread's limit on OpenMP.

    OpenMP hangs in a forked child if the same thread used it in the parent. A new
    thread avoids that, but it does not inherit a limit that threadpoolctl has set.
    """
    import torch

    limits = [p["num_threads"] for p in threadpool_info() if p["user_api"] == "openmp"]

    def call() -> Any:
        usual = torch.get_num_threads()
        torch.set_num_threads(min([usual, *limits]))
        try:
            return function(*arguments)
        finally:
            torch.set_num_threads(usual)  # Later threads start from this number.

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call).result()


def choose_precision(precision: str, device: Any) -> str:
    """Resolve "auto" to bfloat16 only where the processor has instructions for it."""
    import torch

    try:
        device = torch.empty(0, device=device).device
    except Exception as error:  # Each backend that is absent fails in its own way.
        reason = str(error).partition("\n")[0]
        raise ValueError(f"device={device!r} cannot be used: {reason}") from None
    if precision != "auto":
        return precision
    is_fast = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return "bfloat16" if is_fast else "float32"


def _set_precision(tower: Any, precision: str) -> None:
    """Round the matrix products of every layer but the first to ``precision``.

    Rounding the first layer, the running sums and the pooling as well would more than
    double the error.
    """
    import torch
    from transformers import AttentionInterface

    layers = next(m for m in tower.modules() if isinstance(m, torch.nn.ModuleList))
    # The tokens arrive transposed, and every later sum would keep that slow layout.
    layers[0].register_forward_pre_hook(lambda _, x: (x[0].contiguous(), *x[1:]))
    if precision == "bfloat16":
        AttentionInterface.register("sklearn_blbp", _attend)
        tower.set_attn_implementation("sklearn_blbp")
        for part in layers[1:].modules():
            if isinstance(part, torch.nn.Linear):
                part.bfloat16().register_forward_pre_hook(lambda _, x: x[0].bfloat16())


def _attend(
    _module: Any, query: Any, key: Any, value: Any, *_: Any, scaling: float, **__: Any
) -> tuple[Any, None]:
    """On a CPU in bfloat16, this takes half the time of PyTorch's fused attention."""
    shares = ((query * scaling) @ key.mT).softmax(dim=-1)
    return (shares @ value).transpose(1, 2).contiguous(), None


def _load(folder: Path, family: _Family) -> Any:
    import transformers

    try:
        with _quietly(transformers.logging):
            tower, report = getattr(transformers, family.class_name).from_pretrained(
                folder,
                dtype="float32",
                use_safetensors=True,
                local_files_only=True,
                output_loading_info=True,
            )
    except MemoryError:
        raise
    except Exception as error:  # A damaged file can raise any kind of error.
        raise ValueError(f"Cannot load the network in '{folder}': {error}") from error
    if absent := sorted(report["missing_keys"]):  # transformers makes them up.
        raise ValueError(
            f"The network in '{folder}' lacks weights, such as {absent[0]}."
        )
    return tower


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hide the long list of the text tower's weights, which are left out on purpose."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()
