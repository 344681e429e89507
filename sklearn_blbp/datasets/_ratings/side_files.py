"""Files that stand beside the ratings: the page's settings, and a table of photos."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..._core.messages import ParameterError, some_of
from .guess import find_header, find_name_column
from .layout import Layout
from .names import PhotoIndex
from .reading import data_rows
from .sources import Source, read_grid


def apply_page_settings(path: Path, layout: Layout) -> None:
    """Take the scale and the questions from the file that the rating page keeps."""
    try:
        settings = json.loads(path.read_bytes())
        low, high = map(float, settings["scale"])
        layout.scale = layout.scale or (low, high)
        asked = settings["wordings"].items()
        layout.questions = {name: x[0] for name, x in asked if name in layout.traits}
    except FileNotFoundError:
        pass
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"'{path.name}' is damaged. Restore or remove it.") from error


def read_photo_table(source: Source, photos: PhotoIndex) -> pd.DataFrame:
    """Give the cells that describe each photo, by its position in the folder."""
    try:
        grid = read_grid(source, photos)
        layout = replace(find_header(grid, photos, Layout()), stacked_tables={})
        table = data_rows(grid, layout)
        label = find_name_column(table, table.labels, photos)
    except ParameterError as error:
        # The parameters that its advice names apply only to the ratings.
        cause = str(error).partition(". ")[0]
        advice = "Give a table with one sheet, and one column of photos' names"
        raise ValueError(f"{cause}. {advice}.") from None
    rows = np.take(photos.positions(table.values(label)), table.levels(label))
    if (rows < 0).all():
        raise ValueError(f"nothing under '{label}' names one photo. {photos}.")
    cells = pd.DataFrame(table.cells, rows, table.labels)[rows >= 0].drop_duplicates()
    if len(twice := cells[label][cells.index.duplicated()]):
        raise ValueError(f"{some_of(twice)} has several rows. Keep one for each photo.")
    cells.attrs["separator"] = table.separator
    return cells
