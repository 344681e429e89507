"""``python -m sklearn_blbp`` is the ``sklearn-blbp`` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
