"""What a ``StudyResult`` found, in sentences for both the terminal and the report."""

from typing import Any

import pandas as pd

from .._core.messages import count, some_of
from .._metrics.jackknife import FEWEST_PEOPLE
from .._metrics.predictions import FEWEST_FOR_R

MEASURES = {"mean_rating": "mean rating", "pearson": "r", "bias": "bias"}
FLAGS = {
    "constant": "gave every photo the same rating",
    "reversed": "clearly ran against the others, as if the scale were upside down",
    "low": "agreed with the others clearly less than half as well as the median rater",
}
_WEAK_CHECK = 0.8


def with_interval(row: Any, name: str, sign: str = "", label: str = "") -> str:
    """Write a figure and its interval. An end near 0 or 1 gets a third decimal."""
    ends = row[f"{name}_low"], row[f"{name}_high"]
    digits = 3 if any(round(end, 2) in (0, 1) for end in ends if end % 1) else 2
    value, low, high = (f"{figure:{sign}z.{digits}f}" for figure in (row[name], *ends))
    interval = "no interval" if pd.isna(ends[0]) else f"{label}{low} to {high}"
    return f"{value} ({interval})"


def _stated(row: Any, name: str) -> str:
    return with_interval(row, name, label="95% interval ")


def _difference(row: Any, is_adjusted: bool) -> str:
    label = "Bonferroni-adjusted " * is_adjusted + "95% interval "
    return with_interval(row, "difference", "+", label)


def summary(result: Any) -> list[str]:
    """Say how well each model did, whether one is better, and what may be amiss."""
    overall, models = result.figures.query("group == 'all'"), result.procedure.models
    sentences = [_accuracy(row, models) for row in overall.to_dict("records")]
    sentences += [_versus(row, models) for row in result.comparisons.to_dict("records")]
    return sentences + caveats(result.procedure)


def _accuracy(row: Any, models: Any) -> str:
    model, trait = f"the {models[row['preset']].title}", f"'{row['trait']}'"
    start = f"On {count(row['n'], 'test photo')}"
    if pd.isna(row["pearson"]):
        return (
            f"{start}, {model} has no r for {trait}. An r needs at least "
            f"{FEWEST_FOR_R} people, and ratings and predictions that both vary."
        )
    verdict = f"there is no clear evidence that {model} predicts {trait}"
    if row["pearson_low"] > 0:
        verdict = f"{model} predicted {trait}"
    elif row["pearson_high"] < 0:
        verdict = f"the predictions of {model} ran against the ratings of {trait}"
    return f"{start}, {verdict}: r = {_stated(row, 'pearson')}."


def _versus(row: Any, models: Any) -> str:
    first, second = (f"the {models[row[name]].title}" for name in ("preset", "versus"))
    start = f"For '{row['trait']}', {first}"
    if pd.isna(row["difference_low"]):
        return f"{start} cannot be compared with {second}, as one of them has no r."
    is_clear = row["verdict"] in ("better", "worse")
    verdict = f"is {row['verdict']} than" if is_clear else "cannot be told apart from"
    difference = _difference(row, row["n_comparisons"] > 1)
    return f"{start} {verdict} {second}: the difference in r is {difference}."


def caveats(procedure: Any) -> list[str]:
    """Say why the figures may be too good."""
    sentences = []
    if procedure.n_leaking:
        who = "the person" if procedure.knows_people else "a look-alike"
        sentences.append(
            f"For {count(procedure.n_leaking, 'test photo')}, the given split has "
            f"{who} in training too. Another photo of one person would flatter these "
            "figures."
        )
    if procedure.n_alike:
        sentences.append(
            f"Of these photos, {procedure.n_alike:,} may show people whom the model "
            "was fitted on, which would flatter these figures."
        )
    for model in () if procedure.refit else procedure.models.values():
        if not model.knows_its_photos:
            sentences.append(
                f"The {model.title} has no record of the photos that it was fitted on, "
                "so some of them may be among these."
            )
        if model.other_traits:
            traits = some_of(model.other_traits)
            sentences.append(f"The {model.title} was fitted on {traits}.")
    return sentences


def groups(result: Any) -> list[str]:
    """Name each clear difference between the groups, or say that there is none."""
    column, sentences = result.procedure.group, []
    if result.group_differences.empty:
        return [f"Too few groups of '{column}' are large enough to be compared."]
    differences = distinct_differences(result)
    for row in differences.query("verdict in ('higher', 'lower')").to_dict("records"):
        measure = f"the {MEASURES[row['measure']]}"
        if row["preset"]:
            measure += f" of the {result.procedure.models[row['preset']].title}"
        versus = (
            row["versus"] if row["versus"] == "the others" else f"'{row['versus']}'"
        )
        sentences.append(
            f"For '{row['trait']}', {measure} is {row['verdict']} for '{row['group']}' "
            f"than for {versus}: the difference is {_difference(row, True)}."
        )
    if len(sentences) < len(differences):
        sentences.append(
            f"No {'other ' * bool(sentences)}difference between the groups of "
            f"'{column}' is clear. That does not show that the groups are alike."
        )
    compared = {"all", *differences.group, *differences.versus}
    if apart := [g for g in result.figures.group.unique() if g not in compared]:
        sentences.append(
            f"The comparison leaves out {some_of(apart)}. A group needs a label and at "
            f"least {FEWEST_PEOPLE} people."
        )
    return sentences


def distinct_differences(result: Any) -> pd.DataFrame:
    """List the groups' differences, with each mean rating once and under no model."""
    table = result.group_differences
    table = table.assign(preset=table.preset.mask(table.measure == "mean_rating", ""))
    return table.drop_duplicates(["trait", "preset", "measure", "group"])


def reliability(result: Any) -> list[str]:
    """State the reliability of each trait's mean ratings."""
    return [
        f"The ratings of '{row['trait']}' are too few to tell their reliability."
        if pd.isna(row["reliability"])
        else f"The mean ratings of '{row['trait']}' have a reliability of "
        f"{_stated(row, 'reliability')}."
        for row in result.reliability.to_dict("records")
    ]


def flagged_raters(result: Any) -> pd.DataFrame:
    """List the flagged raters: the constant ones, and then the worst first."""
    flagged = result.raters[result.raters.flag != ""]
    return flagged.sort_values("agreement", na_position="first")


def raters(result: Any) -> list[str]:
    """Count the flagged raters, explain their flags, and say how weak the check is."""
    if result.raters.empty:
        return []
    flagged, power = flagged_raters(result), result.raters.power.mean()
    n_flagged, n_raters = flagged.rater.nunique(), result.raters.rater.nunique()
    tally = f"The check of the raters flagged {n_flagged:,} of {n_raters:,}"
    if n_flagged and result.raters.trait.nunique() > 1:
        tally += ", on at least one trait"
    sentences = [f"{tally}. Their ratings were kept." if n_flagged else f"{tally}."]
    for flag, names in flagged.groupby("flag").rater:
        number = count(names.nunique(), "rater")
        sentences.append(f"The flag '{flag}' marks {number} who {FLAGS[flag]}.")
    weakness = ", so the lack of a flag says little" * bool(power < _WEAK_CHECK)
    sentences.append(
        f"With this many ratings from each rater, the check would catch about "
        f"{power:.0%} of raters who answered at random{weakness}."
    )
    return sentences


def rows_not_shown(table: pd.DataFrame, n_shown: int, name: str) -> list[str]:
    """Say that a table was cut, and where to find all of it."""
    if len(table) <= n_shown:
        return []
    return [
        f"Only the first {n_shown} of {len(table):,} rows are shown. All are in the "
        f"result's table '{name}', which --output writes as {name}.csv."
    ]
