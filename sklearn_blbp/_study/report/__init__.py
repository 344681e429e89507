"""A study as one HTML page, written from the template ``page.html``."""

import base64
import io
import os
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from .. import wording
from . import plots
from .cells import as_cells

_DPI = 144


def render(result: Any, show_faces: bool) -> str:
    """Write the page of a ``StudyResult``."""
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"cells": as_cells, "data_url": _data_url}
    page = templates.get_template("page.html").render(
        result=result,
        left_out=_without_shared_folder(result),
        show_faces=show_faces,
        plots=plots,
        wording=wording,
    )
    return page.encode(errors="replace").decode()  # A file name can hold any bytes.


def _data_url(figure: Any) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _without_shared_folder(result: Any) -> pd.DataFrame:
    """List the photos left out, without the folders of the author's computer."""
    folders = [Path(path).parent.parts for path in set(result.predictions.path)]
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    shared = f"{Path(*(names[0] for names in levels))}{os.sep}"
    names = [name.removeprefix(shared) for name in result.left_out.photo]
    return result.left_out.assign(photo=names)
