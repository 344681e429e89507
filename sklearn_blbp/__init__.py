"""Predict how people rate a face, from blocked local binary patterns.

The folders follow the way of the data: ``_photo``, ``_landmarks``, ``_mask``,
``_features`` and ``_score``. ``_model`` joins them, and ``_study`` evaluates the whole.
"""

import lazy_loader

# The names are listed in __init__.pyi. Each loads on first use, so that the command
# line's help needs none of the heavy libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
