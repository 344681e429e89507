"""Import skops without PyTorch and Dask.

skops imports every module of scikit-learn. Two of them import these libraries if they
are installed, which would add over a second to the loading of every model.
"""

import sys

_SLOW_MODULES = [
    f"sklearn.externals.array_api_compat.{library}" for library in ("dask", "torch")
]

for _name in _SLOW_MODULES:
    sys.modules.setdefault(_name, None)  # type: ignore[arg-type]
try:
    import skops.io as skops_io
finally:
    for _name in _SLOW_MODULES:
        if sys.modules[_name] is None:
            del sys.modules[_name]

__all__ = ["skops_io"]
