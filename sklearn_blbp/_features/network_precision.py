"""Choose a network's precision, and prepare its matrix products for it.

With bfloat16, only the products within the later layers are rounded. Rounding the first
layer, the running sums and the pooling too would more than double the error.
"""

import platform
from typing import Any

_USUAL_ROWS = 1568  # A hint for oneDNN's layout: eight images of 196 patches.


def choose_precision(precision: str, device: Any) -> str:
    """Resolve "auto": bfloat16 only where the processor has instructions for it."""
    import torch

    try:
        device = torch.empty(0, device=device).device
    except Exception as error:  # Each backend that is absent fails in its own way.
        reason = str(error).partition("\n")[0]
        raise ValueError(f"device={device!r} cannot be used: {reason}") from None
    if precision != "auto":
        return precision
    # oneDNN alone may emulate the instructions, or may have been told not to use them.
    is_fast = torch.cpu._is_avx512_bf16_supported() and _can_pack(
        device, torch.bfloat16
    )
    return "bfloat16" if is_fast else "float32"


def set_precision(tower: Any, precision: str) -> None:
    """Change a float32 vision tower in place. It still takes float32 pixels."""
    import torch
    from transformers import AttentionInterface

    if precision == "bfloat16":
        AttentionInterface.register("sklearn_blbp", _attend)
        tower.set_attn_implementation("sklearn_blbp")
    has_tanh_gelu = tower.config.hidden_act == "gelu_pytorch_tanh"
    layers = next(m for m in tower.modules() if isinstance(m, torch.nn.ModuleList))
    # The tokens arrive transposed, and every later sum would keep that slow layout.
    layers[0].register_forward_pre_hook(lambda _, x: (x[0].contiguous(), *x[1:]))
    for number, layer in enumerate(layers):
        dtype = getattr(torch, precision) if number else torch.float32
        can_pack = _can_pack(tower.device, dtype)
        # On its own, this activation takes a third as long as the product before it.
        fuses = can_pack and hasattr(layer.mlp, "activation_fn") and has_tanh_gelu
        for name, part in [*layer.named_modules()]:
            if isinstance(part, torch.nn.Linear) and can_pack:
                _pack(part, dtype, with_gelu=fuses and name == "mlp.fc1")
            elif isinstance(part, torch.nn.Linear):
                _round(part, dtype)
        if fuses:
            layer.mlp.activation_fn = torch.nn.Identity()


def _attend(
    _module: Any, query: Any, key: Any, value: Any, *_: Any, scaling: float, **__: Any
) -> tuple[Any, None]:
    """On a CPU in bfloat16, this takes half the time of PyTorch's fused attention."""
    shares = ((query * scaling) @ key.mT).softmax(dim=-1)
    return (shares @ value).transpose(1, 2).contiguous(), None


def _can_pack(device: Any, dtype: Any) -> bool:
    import torch

    return (
        device.type == "cpu"
        and platform.machine() in ("x86_64", "AMD64")
        and torch.backends.mkldnn.is_available()
        and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def _pack(linear: Any, dtype: Any, with_gelu: bool) -> None:
    """Lay out the weights for oneDNN once, and not in every call.

    These are the operators that ``torch.compile`` uses, which needs a C++ compiler.
    """
    import torch

    operators, bias = torch.ops.mkldnn, linear.bias
    plain = linear.weight.detach().to(dtype)
    weight = operators._reorder_linear_weight(plain, _USUAL_ROWS)
    then: tuple[Any, ...] = ("gelu", [], "tanh") if with_gelu else ("none", [], "")
    linear.weight = None
    linear.forward = lambda x: operators._linear_pointwise(
        x.to(dtype), weight, bias, *then
    )


def _round(linear: Any, dtype: Any) -> None:
    linear.to(dtype).register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))
