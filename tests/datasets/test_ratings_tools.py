"""One synthetic study, laid out as survey and experiment tools export it."""

import csv
import io
import json

import numpy as np
import pytest
from ratings_study import Study

N_RATERS, N_PHOTOS = 7, 9
RNG = np.random.default_rng(3)
# Each is raters × photos, on a scale of 1 to 7.
KIND, BOLD = RNG.integers(2, 7, (2, 1, N_PHOTOS)) + RNG.integers(
    -1, 2, (2, N_RATERS, N_PHOTOS)
)
NAMINGS = {
    "coded": [f"f{n:02}" for n in range(1, 10)],
    "words": ["anna", "bo", "chloé", "dev", "eli", "fay", "gus", "hal", "春子"],
    "parts": [f"AF-{200 + n}_neutral" for n in range(9)],
}
RATERS = range(N_RATERS)
WORDED = {1: "1 - Not at all", 7: "7 - Very much"}


def survey(header_rows, before, question, cell=str, after=lambda r: []):
    """Give a row for each rater, with a label for each photo in each header row."""
    return [
        *header_rows,
        *([*before(r), *map(cell, question[r]), *after(r)] for r in RATERS),
    ]


def qualtrics_sliders(names):
    meta = [
        "StartDate",
        "Status",
        "Progress",
        "Finished",
        "ResponseId",
        "RecipientEmail",
    ]
    codes = meta + [f"{name}_1" for name in names] + ["Q9"]
    texts = [
        "Start Date",
        "Response Type",
        "Progress",
        "Finished",
        "Response ID",
        "Email",
    ]
    texts += ["1. How kind is this person? - Slide"] * len(names) + ["Your age"]
    imports = [json.dumps({"ImportId": f"QID{n}_1"}) for n in range(len(codes))]
    return survey(
        [codes, texts, imports],
        lambda r: [
            f"2026-03-0{r + 1} 10:15",
            "IP Address",
            100,
            "True",
            f"R_{'abcdefg'[r]}X",
            "",
        ],
        KIND,
        after=lambda r: [20 + r],
    )


def qualtrics_matrix_in_words(names):
    codes = ["StartDate", *(f"Q2_{n + 1}" for n in range(len(names)))]
    texts = ["Start Date", *(f"Wie freundlich wirkt die Person? - {x}" for x in names)]
    imports = [json.dumps({"ImportId": code}) for code in codes]
    return survey(
        [codes, texts, imports],
        lambda r: [f"2026-03-0{r + 1}"],
        KIND,
        "Stufe ({})".format,
    )


def google_forms(names):
    labels = [
        "Timestamp",
        "Email Address",
        "Do you wear glasses?",
        "Your mood, 0 to 40",
    ]
    return survey(
        [[*labels, *(f"How kind? [{name}]" for name in names), "Any comments?"]],
        lambda r: [
            f"3/{r + 1}/2026 10:15:00",
            f"p{r}@example.org",
            "YN"[r % 2],
            3 * r + 11,
        ],
        KIND,
        lambda score: WORDED.get(score, score),
        lambda r: ["took 5 minutes" * (r == 2)],
    )


def google_forms_two_questions(names):
    labels = [f"{text} [{x}]" for text in ("¿Amable?", "¿Audaz?") for x in names]
    return survey(
        [["Marca temporal", *labels]],
        lambda r: [f"{r + 1}/3/2026"],
        np.hstack([KIND, BOLD]),
    )


def limesurvey(names):
    labels = ["id", "submitdate", "lastpage", "startlanguage", "seed"]
    return survey(
        [labels + [f"gentil[{name}]" for name in names] + ["interviewtime"]],
        lambda r: [r + 11, "1980-01-01 00:00:00", 3, "fr", 91234 * (r + 1)],
        KIND,
        after=lambda r: [200.5 + r],
    )


def redcap(names):
    labels = [f"{name.lower()}_{part}" for name in names for part in ("kind", "why")]
    rows = [["record_id", "redcap_survey_identifier", *labels, "faces_complete"]]
    for r in RATERS:
        answers = [
            cell for score in KIND[r] for cell in (score, "smiles" if score > 5 else "")
        ]
        rows.append([r + 1, "", *answers, 2])
    return rows


def psytoolkit(names):
    return survey(
        [["participant", "age_1", *(f"{name}_1" for name in names), "TIME_total"]],
        lambda r: [f"s.{r}a9f-{7 * r}c.txt", 20 + r],
        KIND,
        after=lambda r: [5 + r % 3],
    )


def trials(header, rows_of_trial, first=lambda r: [], last=lambda r: []):
    rows = [header]
    for r in RATERS:
        order = np.random.default_rng(r).permutation(N_PHOTOS)
        shown = [row for n, p in enumerate(order) for row in rows_of_trial(r, n, p)]
        rows += [*first(r), *shown, *last(r)]
    return rows


def jspsych_buttons(names):
    return trials(
        ["rt", "stimulus", "response", "trial_type", "trial_index", "subject_id"],
        lambda r, n, p: [
            [
                "null",
                "<div>+</div>",
                "null",
                "html-keyboard-response",
                2 * n + 1,
                f"x{r}k",
            ],
            [
                700 + 31 * n + r,
                f"img/{names[p]}.jpg",
                KIND[r, p],
                "image-button-response",
                2 * n + 2,
                f"x{r}k",
            ],
        ],
        first=lambda r: [
            [
                2000,
                "<p>Welcome!\nRate 9 faces.</p>",
                0,
                "html-button-response",
                0,
                f"x{r}k",
            ]
        ],
        last=lambda r: [[5000, "", '{"age":"24"}', "survey-text", 20, f"x{r}k"]],
    )


def jspsych_likert(names):
    return trials(
        ["rt", "response", "question_order", "face", "trial_type", "participant"],
        lambda r, n, p: [
            [900 + n, f'{{"Q0":{KIND[r, p]}}}', "[0]", names[p], "survey-likert", r]
        ],
    )


def jspsych_question_beside_the_photo(names):
    return trials(
        ["stimulus", "response", "subject"],
        lambda r, n, p: [
            [f'<img src="img/{names[p]}.jpg"><p>How {trait}?</p>', scores[r, p], r]
            for trait, scores in (("kind", KIND), ("bold", BOLD))
        ],
    )


def jspsych_named_questions(names):
    return trials(
        ["image", "response", "subject"],
        lambda r, n, p: [
            [names[p], f'{{"{trait}":{scores[r, p]}}}', r]
            for trait, scores in (("kind", KIND), ("bold", BOLD))
        ],
    )


def gorilla(names):
    header = [
        "Event Index",
        "Participant Private ID",
        "Participant Browser",
        "Trial Number",
    ]
    header += ["Zone Type", "Reaction Time", "Response", "Correct", "Image"]

    def row(r, n, zone, response, image):
        return [
            n,
            4100 + 17 * r * r,
            f"Chrome 12{r % 2}.0.1",
            n,
            zone,
            500.5 + 13 * n + r,
            response,
            0,
            image,
        ]

    return trials(
        header,
        lambda r, n, p: [
            row(r, n, "fixation", "", f"{names[p]}.jpg"),
            row(r, n, "continue_button", "Next", f"{names[p]}.jpg"),
            row(r, n, "response_rating_scale_likert", KIND[r, p], f"{names[p]}.jpg"),
        ],
        first=lambda r: [row(r, 0, "", "", "")],
        last=lambda r: [["END OF FILE"]] * (r == N_RATERS - 1),
    )


def psychopy(names):
    header = ["face", "trials.thisRepN", "trials.thisN", "key_resp.keys", "key_resp.rt"]
    return trials(
        [*header, "participant", "session", "frameRate", ""],
        lambda r, n, p: [
            [
                f"stim\\{names[p]}.jpg",
                0,
                n,
                f"['{KIND[r, p]}']",
                f"[1.{n}{r}]",
                f"{r:03}",
                "001",
                59.9 + r / 100,
                "",
            ]
        ],
        first=lambda r: [["", "", "", "", "", f"{r:03}", "001", 59.9 + r / 100, ""]],
    )


# The options that each needs. With none, each gives the same ratings or an error.
EXPORTS = {
    qualtrics_sliders: {},
    qualtrics_matrix_in_words: {},
    google_forms: {},
    google_forms_two_questions: {"traits": "¿Amable?"},
    limesurvey: {},
    redcap: {},
    psytoolkit: {},
    jspsych_buttons: {},
    jspsych_likert: {"score_column": "response"},
    jspsych_question_beside_the_photo: {"where": {"stimulus": "*kind*"}},
    jspsych_named_questions: {
        "score_column": "response",
        "where": {"response": "*kind*"},
    },
    gorilla: {
        "score_column": "Response",
        "where": {"Zone Type": "response_*"},
    },
    psychopy: {"score_column": "key_resp.keys"},
}


def as_text(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


def check(study, names, faces):
    means = dict(zip((f"{x}.jpg" for x in names), KIND.mean(axis=0), strict=True))
    assert study.scores(faces) == pytest.approx(means)
    assert faces.rater_scores.shape == (N_PHOTOS, N_RATERS)
    assert len(faces.raters) == N_RATERS
    assert "@" not in "".join(faces.raters)


@pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)
@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_is_read(tmp_path, export, names):
    study = Study(tmp_path, *(f"{name}.jpg" for name in names))
    text = as_text(export(names))
    check(study, names, study.load(text, **EXPORTS[export]))
    try:
        faces = study.load(text)
    except ValueError:
        assert EXPORTS[export]
    else:
        check(study, names, faces)


@pytest.mark.parametrize(
    "export", [google_forms, limesurvey, qualtrics_matrix_in_words, jspsych_buttons]
)
def test_an_export_with_numbered_photos(tmp_path, export):
    names = [str(n) for n in range(101, 110)]
    study = Study(tmp_path, *(f"{name}.jpg" for name in names))
    check(study, names, study.load(as_text(export(names))))


@pytest.mark.parametrize(
    "export, options, questions",
    [
        (google_forms, {}, {"score": "How kind?"}),
        (google_forms_two_questions, {"traits": ["*audaz*"]}, {"¿Audaz?": "¿Audaz?"}),
        (qualtrics_matrix_in_words, {}, {"score": "Wie freundlich wirkt die Person?"}),
        (redcap, {}, {}),
    ],
)
def test_the_rest_of_a_label_is_the_question(tmp_path, export, options, questions):
    names = NAMINGS["coded"]
    study = Study(tmp_path, *(f"{name}.jpg" for name in names))
    assert study.load(as_text(export(names)), **options).questions == questions


@pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)
def test_a_label_whose_photo_is_missing_is_noticed(tmp_path, names):
    study = Study(tmp_path, *(f"{name}.jpg" for name in names if name != names[3]))
    with pytest.raises(ValueError, match="no photo for 1 of the 9 names"):
        study.load(as_text(google_forms(names)))
    assert len(study.load(as_text(google_forms(names)), on_missing="drop").data) == 8
