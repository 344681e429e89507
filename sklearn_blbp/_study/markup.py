"""The report's pieces of HTML. Each escapes the text that it is given."""

import base64
import io
from html import escape
from typing import Any

import pandas as pd

from .wording import with_interval

_DPI = 144
_HEADINGS = {
    "preset": "Model",
    "n": "Photos",
    "n_ratings": "Ratings",
    "n_raters": "Raters",
    "pearson": "Pearson's r",
    "spearman": "Spearman's rho",
    "mae": "MAE",
    "baseline_mae": "MAE of the mean",
    "coverage": "90% interval holds",
    "difference": "Difference in r",
    "icc_2_1": "ICC(2,1)",
    "icc_2_k": "ICC(2,k)",
    "icc_1_1": "ICC(1,1)",
    "icc_1_k": "ICC(1,k)",
    "cronbach_alpha": "Cronbach's alpha",
    "sd": "SD",
}
_FORMATS = {"coverage": ".0%", "n_raters": ",.0f", "ratings_per_photo": ",.1f"}


def heading(words: str) -> str:
    return f"<h2>{escape(words)}</h2>"


def text(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def items(lines: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def table(figures: pd.DataFrame, columns: str) -> str:
    """Show those of the columns that hold anything, each with its interval."""
    if not len(figures):
        return ""
    cells = {
        _HEADINGS.get(name, name.replace("_", " ").capitalize()): [
            _cell(row, name) for _, row in figures.iterrows()
        ]
        for name in columns.split()
        if figures[name].notna().any()
    }
    return cells_table(pd.DataFrame(cells))


def _cell(row: pd.Series, name: str) -> str:
    value = row[name]
    if pd.isna(value):
        return ""
    if f"{name}_low" in row:
        digits = 3 if name == "difference" else 2
        cell = with_interval(row, name, digits, "+" * (name in ("bias", "difference")))
        return cell.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
    if isinstance(value, str):
        return value
    return format(value, _FORMATS.get(name, ".3f" if isinstance(value, float) else ","))


def cells_table(cells: pd.DataFrame) -> str:
    """Show a table of text."""
    markup = cells.to_html(index=False, na_rep="", border=0, escape=True)
    return f'<div class="table">{markup}</div>'


def image(figure: Any, description: str) -> str:
    """Embed a figure, if there is one."""
    if figure is None:
        return ""
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    width = round(96 * figure.get_figwidth())
    return f'<img alt="{escape(description)}" width="{width}" src="{source}">'
