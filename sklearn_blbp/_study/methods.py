"""How a ``StudyResult`` came about, in the words of a paper's methods section."""

from typing import Any

import pandas as pd

from .._core.messages import count
from .findings import caveats

_REFERENCES = {
    "Cronbach, 1951": "Cronbach (1951). Coefficient alpha and the internal structure "
    "of tests. Psychometrika 16(3).",
    "Chen, 2016": "Lu, Xiao and Chen (2016). doi:10.5220/0005670500870092.",
    "Pedregosa": "Pedregosa et al. (2011). Scikit-learn: machine learning in Python. "
    "Journal of Machine Learning Research 12.",
    "Shrout": "Shrout and Fleiss (1979). Intraclass correlations: uses in assessing "
    "rater reliability. Psychological Bulletin 86(2).",
    "Tschannen": "Tschannen et al. (2025). SigLIP 2: multilingual vision-language "
    "encoders with improved semantic understanding, localization, and dense features. "
    "arXiv:2502.14786.",
}

# The reader's reasons for dropping entries of the table, which are not photos.
UNPAIRED = {"no photo": "name", "several photos": "name", "no name": "row"}


def paragraph(result: Any) -> str:
    """Describe the whole study."""
    procedure = result.procedure
    sentences = [
        *ratings(result),
        *omissions(result),
        _people(procedure),
        *(f"The {m.title} {m.description}." for m in procedure.models.values()),
        _folds(result),
        *caveats(procedure),
        *_correlation(result),
        *_intervals(result),
        *_reliability(result),
        f"The seed was {procedure.seed}. We used {procedure.software}.",
    ]
    return " ".join(sentences)


def references(text: str) -> list[str]:
    """List the works that a paragraph of methods cites."""
    return [reference for cited, reference in _REFERENCES.items() if cited in text]


def ratings(result: Any) -> list[str]:
    """Say what was rated, by how many raters, on what scale and with what question."""
    procedure, source = result.procedure, result.procedure.source
    photos = count(len(result.photos), "photo")
    sentences = [f"We analysed {photos}, with one score for each photo and trait."]
    if procedure.n_ratings:
        fewest, most = procedure.ratings_per_mean
        each = f"{fewest:,} to " * bool(fewest < most) + count(most, "rating")
        raters = "raters whom the table does not name"
        if procedure.n_raters:
            raters = count(procedure.n_raters, "rater")
        sentences = [
            f"We analysed {photos}, with {count(procedure.n_ratings, 'rating')} by "
            f"{raters}. A photo's score on a trait is the mean of {each}."
        ]
    if source.pooled:
        columns = _listed([f"'{label}'" for label in source.pooled])
        sentences.append(f"The ratings were pooled over {columns}.")
    if source.n_repeats:
        sentences.append(
            "Where a rater rated a photo more than once, the mean counts as one "
            f"rating. The table had {count(source.n_repeats, 'such repeat')}."
        )
    if source.scale:
        sentences.append("The scale ran from {:g} to {:g}.".format(*source.scale))
    else:
        spans = [
            f"from {low:.3g} to {high:.3g} for '{trait}'"
            for trait, (low, high) in procedure.ranges.items()
        ]
        sentences.append(f"The ratings ran {_listed(spans)}.")
    sentences += [
        f"The question for '{trait}' was \"{question}\"."
        for trait, question in source.questions.items()
        if trait in procedure.ranges
    ]
    return sentences


def omissions(result: Any) -> list[str]:
    """Count every rating and photo that was not used, and the doubtful photos kept."""
    sentences = [_omitted(row) for row in result.omitted.to_dict("records")]
    reasons = result.left_out.reason.str.partition(":").get(0, pd.Series())
    sentences += [
        f"The table had {count(number, UNPAIRED[reason])} with {reason}."
        if reason in UNPAIRED
        else f"We left out {count(number, 'photo')} ({reason})."
        for reason, number in reasons.value_counts(sort=False).items()
    ]
    check = result.procedure.photo_check
    doubts = pd.Series(check.status[check.usable & (check.status != "ok")])
    return (sentences or ["No photo or rating was left out."]) + [
        f"The check of the photos marked {number:,} as '{status}', which is no reason "
        "to leave a photo out."
        for status, number in doubts.value_counts().items()
    ]


def _omitted(row: Any) -> str:
    lost = "there were none"
    if row["n_ratings"]:
        lost = count(row["n_ratings"], "rating")
    elif row["n_rows"]:
        lost = count(row["n_rows"], "row")
    numbers = {"rater": row["n_raters"], "photo": row.get("n_photos")}
    if removed := [count(number, noun) for noun, number in numbers.items() if number]:
        lost += f", which removed {_listed(removed)}"
    return f"We left out the ratings {row['reason']} ({lost})."


def _people(procedure: Any) -> str:
    if procedure.knows_people:
        return f"The photos showed {procedure.n_people:,} people."
    return (
        "Who was in each photo was not given, so copies and similar faces were grouped "
        "automatically, and each group was treated as one person. That gave "
        f"{count(procedure.n_people, 'group')}, which may join different people."
    )


def _folds(result: Any) -> str:
    procedure = result.procedure
    if not procedure.refit:
        return "The models were scored as they stood, with no refit."
    folds = "one split" if procedure.n_folds == 1 else f"{procedure.n_folds} folds"
    if not procedure.n_leaking:
        folds += " that kept each person's photos together"
    n_tested = result.predictions.index.nunique()
    if n_tested < len(result.photos):
        folds += f", and {n_tested:,} of the {len(result.photos):,} photos were tested"
    return f"Every step was fitted on the training photos alone, in {folds}."


def _correlation(result: Any) -> list[str]:
    overall = result.figures.query("group == 'all' and pearson.notna()")
    if result.procedure.n_folds == 1 or overall.empty:
        return []
    among = "all photos"
    if result.procedure.group:
        among += " (for a group's r, weighted toward that group's photos)"
    sentences = [
        "Before the folds were pooled, each held-out prediction was standardised by "
        f"the mean and standard deviation of its own fold's model over {among}, which "
        "corrects the downward bias of a pooled r."
    ]
    # The two columns are equal where Predictions found that z-scores would mislead.
    return sentences + [
        f"For '{row.trait}', the r of the {result.procedure.models[row.preset].title} "
        "is nevertheless that of the plain pooled predictions."
        for row in overall.query("pearson == pearson_pooled").itertuples()
    ]


def _intervals(result: Any) -> list[str]:
    has_groups = len(result.group_differences) > 0
    sentences = [
        "The intervals of r, of the bias and of differences are 95% jackknife "
        "intervals over people, on Fisher's scale for r."
    ]
    if result.procedure.n_folds > 1:
        sentences.append(
            "Because the folds share training photos, the standard error of r was "
            "multiplied by at least 1.5"
            f"{', or 1.25 in a difference between groups' * has_groups}."
        )
    families = {
        "between models, for each trait": any(
            row.n_comparisons > 1 for row in result.comparisons.itertuples()
        ),
        "between groups, for each trait and model": has_groups,
    }
    return sentences + [
        f"Bonferroni's method adjusted the intervals of the differences {family}."
        for family, is_adjusted in families.items()
        if is_adjusted
    ]


def _reliability(result: Any) -> list[str]:
    if result.more_raters.empty:
        return []
    alpha = " and alpha (Cronbach, 1951)" * bool(result.reliability.icc_2_1.count())
    sources = "photos, raters and noise" if alpha else "photos and noise"
    return [
        f"The variances of {sources} were estimated by restricted maximum likelihood, "
        f"and gave the intraclass correlations (Shrout and Fleiss, 1979){alpha}. The "
        "reliability of the mean ratings is the share of their variance that is due to "
        "the photos, and has Feldt's interval. Its square root is the ceiling of r. "
        "The r without noise is r divided by that ceiling, and is given only if the "
        "reliability is clearly above 0."
    ]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
