"""The headings and the cells of the report's tables."""

import pandas as pd

from ..wording import with_interval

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
_FORMATS = {
    "coverage": ".0%",
    "share": ".0%",
    "n_raters": ",.0f",
    "ratings_per_photo": ",.1f",
}


def as_cells(figures: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Write the columns that hold anything as text, each figure with its interval."""
    cells = {
        _HEADINGS.get(name, name.replace("_", " ").capitalize()): [
            _cell(row, name) for _, row in figures.iterrows()
        ]
        for name in columns
        if figures[name].notna().any()
    }
    return pd.DataFrame(cells)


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
