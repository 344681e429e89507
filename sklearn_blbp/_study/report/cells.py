"""The columns of the report's tables: their headings, cells and meanings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from ..findings import with_interval

# Each column's heading, the format of its numbers, and a plain line that explains it.
_COLUMNS = {
    "preset": ("Model", "", ""),
    "n": ("Photos", ",", ""),
    "pearson": (
        "Pearson's r",
        "",
        "the correlation between the predictions and the photos' mean ratings. 0 is "
        "chance, and 1 is perfect.",
    ),
    "pearson_corrected": (
        "r without noise",
        "",
        "the r to expect if the same predictions were compared with the means of very "
        "many raters.",
    ),
    "spearman": ("Spearman's rho", "", "the same correlation between ranks."),
    "mae": ("MAE", ".2f", "the mean absolute error, in points of the rating scale."),
    "baseline_mae": (
        "MAE of the mean",
        ".2f",
        "the error of always predicting the mean rating, or in a group the group's "
        "mean. A useful model has less.",
    ),
    "bias": (
        "Bias",
        "+",
        "the mean prediction less the mean rating. A model pulls its predictions "
        "toward the overall mean, so it tends to overrate a group that is rated low.",
    ),
    "coverage": (
        "In the 90% interval",
        ".0%",
        "the share of photos whose mean rating lay in the model's 90% interval.",
    ),
    "difference": (
        "Difference",
        "+",
        "the first figure less the one it is set against.",
    ),
    "verdict": ("Verdict", "", "a difference is clear if its interval leaves out 0."),
    "n_comparisons": (
        "Adjusted for",
        ",",
        "the number of differences whose intervals hold together in 95% of studies. "
        "If it is above 1, Bonferroni's method has widened them.",
    ),
    "n_ratings": ("Ratings", ",", ""),
    "n_raters": ("Raters", ",.0f", ""),
    "ratings_per_photo": (
        "Ratings of a photo",
        ",.1f",
        "the harmonic mean, which is low if some photos have few ratings. The first "
        "row is this study. The others give every photo two and four times as many.",
    ),
    "reliability": (
        "Reliability",
        ".3f",
        "how well the photos' means would correlate with those of a second, similar "
        "set of ratings.",
    ),
    "ceiling": ("Ceiling", ".3f", "the r to expect of a perfect model."),
    "icc_2_1": (
        "ICC(2,1)",
        ".3f",
        "how well single raters agree on the actual scores.",
    ),
    "icc_2_k": ("ICC(2,k)", ".3f", "the same agreement, between photos' means."),
    "icc_1_1": ("ICC(1,1)", ".3f", "how well single ratings of a photo agree."),
    "icc_1_k": ("ICC(1,k)", ".3f", "the same agreement, between photos' means."),
    "cronbach_alpha": (
        "Cronbach's alpha",
        ".3f",
        "the reliability of the means, by its usual name. Raters' leniency counts as "
        "error only as far as photos had different raters.",
    ),
    "photo_share": (
        "From the photos",
        ".0%",
        "the share of a single rating's variance on which the raters agree.",
    ),
    "rater_share": (
        "From the raters",
        ".0%",
        "the share due to being harsh or lenient.",
    ),
    "noise_share": (
        "From the rest",
        ".0%",
        "the share due to personal taste and chance.",
    ),
    "mean": ("Mean", ".2f", "the mean of the rater's ratings."),
    "sd": ("SD", ".2f", "the standard deviation of the rater's ratings."),
    "agreement": ("Agreement", ".2f", "the rater's r with the mean of the others."),
}


class Column(NamedTuple):
    """One column of a table, as text."""

    heading: str
    meaning: str
    cells: list[str]
    is_number: bool


def as_columns(rows: pd.DataFrame, names: Iterable[str]) -> list[Column]:
    """Write the named columns as text. Leave out any that the table lacks."""
    columns = []
    for name in names:
        if name in rows and rows[name].notna().any():
            default = name.replace("_", " ").capitalize(), ".2f", ""
            heading, form, meaning = _COLUMNS.get(name, default)
            cells = [_cell(row, name, form) for row in rows.to_dict("records")]
            is_number = pd.api.types.is_numeric_dtype(rows[name])
            columns.append(Column(heading, meaning, cells, is_number))
    return columns


def _cell(row: Any, name: str, form: str) -> str:
    if pd.isna(value := row[name]):
        return ""
    if f"{name}_low" in row:
        cell = with_interval(row, name, sign="+" * (form == "+"))
        return cell.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
    return value if isinstance(value, str) else format(value, form)
