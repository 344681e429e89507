"""Files that the commands write: checked before the work, and written whole."""

import gc
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib

from .._core.files import LOCKED_FILE, atomic_write, temporary_path

matplotlib.use("agg")  # Plots only go to files, so no screen is needed.


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Fail now if a file could not be written, or would replace an input."""
    for folder in {path.parent for path in outputs}:
        probe = temporary_path(folder)
        try:
            probe.touch(exist_ok=False)
            probe.unlink()
        except OSError as error:
            raise OSError(f"Cannot write in '{folder}': {error.strerror}.") from error
    taken = {_identity(path) for path in inputs if path.exists()}
    for path in filter(Path.exists, outputs):
        if not path.is_file():
            raise ValueError(f"Cannot write '{path}': it exists, and is not a file.")
        if _identity(path) in taken:
            raise ValueError(f"'{path}' is one of the inputs. Choose another output.")
        try:
            path.open("r+b").close()
        except PermissionError as error:
            raise PermissionError(
                f"Cannot write '{path}': {LOCKED_FILE}. Close it, or choose another "
                "output."
            ) from error


def prepare_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Make an output folder, and check the files that will go in it."""
    if folder.is_file():
        raise ValueError(f"'{folder}' is a file. Give a folder for the output.")
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([folder / name for name in names], inputs)


def _identity(path: Path) -> tuple[int, int]:
    """Tell files apart, whichever link or letter case names them."""
    status = path.stat()
    return status.st_dev, status.st_ino


def write_figure(figure: Any, path: Path, **options: Any) -> None:
    """Write a figure as PNG, with these options for ``savefig``."""
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=150, **options)


def write_plot(display: Any, path: Path) -> None:
    """Write a display's figure as PNG, and free it."""
    from matplotlib import pyplot  # Slow to import, and most runs draw nothing.

    write_figure(display.figure_, path, bbox_inches="tight")
    pyplot.close(display.figure_)
    gc.collect(1)  # Figures refer to themselves, and commands seldom collect garbage.
