"""A study as one HTML page, written from the template ``page.html``."""

import base64
import io
import os
import warnings
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from PIL import Image

from .. import findings, methods
from . import plots
from .cells import as_columns

_MOST_ROWS = 30


def render(result: Any, title: str, show_faces: bool) -> str:
    """Write the page of a ``StudyResult``."""
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"columns": as_columns, "data_url": _data_url}
    templates.globals |= {"findings": findings, "methods": methods, "plots": plots}
    # The plots keep their text as text, so the browser draws any letters that
    # matplotlib's fonts lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        page = templates.get_template("page.html").render(
            result=result,
            title=title,
            show_faces=show_faces,
            left_out=_without_shared_folder(result),
            most_rows=_MOST_ROWS,
            has_traits=result.figures.trait.nunique() > 1,
            explained=[],
        )
    return page.encode(errors="replace").decode()  # A file name can hold any bytes.


def _data_url(picture: Any) -> str:
    """Embed a figure as SVG, or a face as JPEG."""
    file, kind = io.BytesIO(), "jpeg" if isinstance(picture, np.ndarray) else "svg+xml"
    if kind == "jpeg":
        Image.fromarray(picture).save(file, "jpeg", quality=90)
    else:
        picture.savefig(file, format="svg", metadata={"Date": None})
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _without_shared_folder(result: Any) -> pd.DataFrame:
    """List the photos left out, without the folders of the author's computer."""
    folders = [Path(path).parent.parts for path in set(result.predictions.path)]
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    shared = f"{Path(*(names[0] for names in levels))}{os.sep}"
    names = [name.removeprefix(shared) for name in result.left_out.photo]
    return result.left_out.assign(photo=names)
