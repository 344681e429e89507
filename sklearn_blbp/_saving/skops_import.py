"""Import skops without PyTorch.

skops imports every module of scikit-learn. One of them imports PyTorch if it is
installed, which takes over a second that only the deep preset should cost.
"""

import sys

_IMPORTS_TORCH = "sklearn.externals.array_api_compat.torch"

sys.modules.setdefault(_IMPORTS_TORCH, None)  # type: ignore[arg-type]
try:
    import skops.io as skops_io
finally:
    if sys.modules[_IMPORTS_TORCH] is None:
        del sys.modules[_IMPORTS_TORCH]

__all__ = ["skops_io"]
