"""One study, as many tools save it in many languages.

With no option, a table gives the right means or an error that says what to do.
With the options that its owner would choose, it gives the right means.
"""

import re

import numpy as np
import pandas as pd
import pytest
from ratings_study import Study

from sklearn_blbp.datasets import load_rated_faces

NAMES = ["ana", "ben", "cai", "dev", "eli", "fay", "gus", "hal"]
FILES = [f"{name}.jpg" for name in NAMES]
RNG = np.random.default_rng(0)
# Each is raters × photos, on a scale of 1 to 7.
A, B, C = np.clip(RNG.integers(2, 7, (3, 1, 8)) + RNG.integers(-1, 2, (3, 6, 8)), 1, 7)
MEAN = A.mean(axis=0)
AGES = [23, 31, 45, 19, 52, 28, 36, 61]
PEOPLE = ["Anna", "Max", "Jörg", "Lena", "Ute", "Tim"]
ADVICE = re.compile(r"\b[Ss]et (\w+_\w+|scale|traits)|own sheet|missing label")


def long(row, scores=A, raters=range(6)):
    """Return a line for each rating, from a template."""
    return "".join(
        row.format(
            r=r + 1,
            who=PEOPLE[r],
            sex="fm"[r % 2],
            name=NAMES[p],
            file=FILES[p],
            s=scores[r, p],
            other=B[r, p],
            trial=(p + 3 * r) % 8 + 1,
            ms=400 + 37 * p + 101 * r,
            age=AGES[p],
        )
        + "\n"
        for r in raters
        for p in range(8)
    )


def each_photo(row):
    """Return a line for each photo, from a template."""
    return "".join(
        row.format(
            *A[:, p],
            n=p + 1,
            name=NAMES[p],
            file=FILES[p],
            age=AGES[p],
            m=f"{MEAN[p]:.3f}",
            comma=f"{MEAN[p]:.3f}".replace(".", ","),
            sd=f"{A[:, p].std(ddof=1):.2f}",
            other=f"{B[:, p].mean():.3f}",
        )
        + "\n"
        for p in range(8)
    )


def line(*parts, sep=","):
    return sep.join(str(cell) for part in parts for cell in np.ravel(part)) + "\n"


def each_rater(first, scores=A, sep=","):
    return "".join(
        line(first.format(r=r + 1, who=PEOPLE[r]), row, sep=sep)
        for r, row in enumerate(scores)
    )


def labels(template):
    return [template.format(name=name, n=n + 1) for n, name in enumerate(NAMES)]


def qualtrics(*questions):
    ids = [labels(f"{{n}}_Q{q}") for q in range(len(questions))]
    texts = [labels(f"{{name}}.jpg - {question}") for question in questions]
    imports = [[f'"{{""ImportId"":""{i}""}}"' for i in row] for row in ids]
    return (
        line("StartDate,Progress,ResponseId", ids)
        + line("Start Date,Progress,Response ID", texts)
        + line(['"{""ImportId"":""x""}"'] * 3, imports)
        + each_rater("2024-03-01 10:0{r}:00,100,R_{who}", np.hstack([A, B][: len(ids)]))
    )


def with_code(code):
    """Return the study with a seventh rater, who skipped two photos."""
    return long("p{r},{file},{s}") + f"p7,ana.jpg,{code}\np7,dev.jpg,{code}\n"


ROUNDED = np.round(MEAN, 2)
SIX = "{0},{1},{2},{3},{4},{5}"
# The text, the options, and whether it must be read with no option.
CASES = {
    "qualtrics": (qualtrics("Wie attraktiv?"), {}, True),
    "qualtrics, two questions": (
        qualtrics("Attraktiv?", "Dominant?"),
        {"traits": "Attraktiv?"},
        False,
    ),
    "google forms": (
        line("Marca temporal,Edad", labels("¿Qué tan atractivo? [{name}.jpg]"))
        + each_rater("1/3/2024 10:0{r}:00,2{r}"),
        {},
        True,
    ),
    "jspsych": (
        "rt,stimulus,response,trial_type,trial_index,subject_id\n"
        '900,"<p>Welcome</p>", ,instructions,0,s1\n'
        '900,,"{""age"":""22""}",survey-text,1,s1\n'
        + long('{ms},"<img src=""img/{file}"">",{s},html-slider,{trial},s{r}'),
        {"score_column": "response"},
        False,
    ),
    "jspsych, fixation": (
        "rt,stimulus,response,task,run_id\n"
        + long("null,+,null,fixation,{r}\n{ms},img/{file},{s},rate,{r}"),
        {"score_column": "response", "rater_column": "run_id"},
        False,
    ),
    "psychopy": (
        "imageFile,trials.thisN,slider.response,slider.rt,participant,date,expName,\n"
        ",,,,1,2024-03-01,faces,\n"
        + long("stim\\{file},{trial},{s},1.{ms},{r},2024-03-0{r},faces,"),
        {"score_column": "slider.response"},
        False,
    ),
    "gorilla": (
        "Event Index,Participant Private ID,Zone Type,Reaction Time,Response,Image\n"
        + long(
            "{trial},900{r},fixation,250,,{file}\n"
            "{trial},900{r},response_slider_endValue,{ms},{s},{file}"
        )
        + "END OF FILE,,,,,\n",
        {"score_column": "Response", "rater_column": "Participant Private ID"},
        False,
    ),
    "gorilla, moves of the slider": (
        "Participant Private ID,Zone Type,Response,Image\n"
        + long("900{r},slider_move,{other},{file}\n900{r},slider_end,{s},{file}"),
        {"where": {"Zone Type": "slider_end"}},
        False,
    ),
    "label studio": (
        "annotation_id,annotator,id,image,lead_time,rating\n"
        + long("{ms},{r},{age},/data/upload/1/9aefd3d3-{file},2.{ms},{s}"),
        {},
        True,
    ),
    "mturk": (
        "HITId,WorkerId,WorkTimeInSeconds,Input.image_url,Answer.rating\n"
        + long("H{age},A{r}X,{ms},https://example.org/{file}?dl=1,{s}"),
        {"score_column": "Answer.rating"},
        False,
    ),
    "spss": (
        line("VP;Alter", NAMES, sep=";") + each_rater("{r};2{r}", sep=";"),
        {},
        True,
    ),
    "spss, blank for missing": (
        "vp;bild;urteil\n" + long("{r};{name};{s}") + "7;ana; \n",
        {"score_column": "urteil", "rater_column": "vp"},
        False,
    ),
    "r, row names": (
        '"","face","rating"\n' + each_photo('"{n}","{name}",{m}'),
        {},
        True,
    ),
    "r, write.table": (
        '"face" "rating"\n' + each_photo('"{n}" "{name}" {m}'),
        {},
        False,
    ),
    "r, pivot_longer": (
        "id,face,name,value\n" + long("{r},{name},attr,{s}\n{r},{name},trust,{other}"),
        {"traits": "attr", "rater_column": "id"},
        False,
    ),
    "german, age": (
        "Foto;Lebensjahre;Urteil\n" + each_photo("{name};{age};{comma}"),
        {"score_column": "Urteil"},
        False,
    ),
    "french, mean and deviation": (
        "visage,moyenne,écart-type\n" + each_photo("{name},{m},{sd}"),
        {"score_column": "moyenne"},
        False,
    ),
    "polish, age and words": (
        "zdjęcie,wiek,ocena\n" + each_photo("{name},{age},{0} - ładna"),
        None,
        False,
    ),
    "chinese, a row per photo": (
        "图片,评分\n" + each_photo("{file},{m}"),
        {},
        True,
    ),
    "japanese, a row per rating": (
        "参加者,画像,評価\n" + long("P{r},{file},{s}"),
        {},
        True,
    ),
    "japanese, two traits": (
        "参加者,画像,項目,評価\n"
        + long("P{r},{file},魅力,{s}\nP{r},{file},信頼,{other}"),
        {"traits": "魅力"},
        False,
    ),
    "spanish, raters described": (
        "juez,sexo,foto,nota\n" + long("{who},{sex},{file},{s}"),
        {"rater_column": "juez"},
        False,
    ),
    "raters described": (
        "rater,Geschlecht,image,score\n" + long("{r},{sex},{file},{s}"),
        {},
        False,
    ),
    "raters by name": (
        line("Bild", PEOPLE) + each_photo("{name}," + SIX),
        {"score_column": PEOPLE},
        False,
    ),
    "raters named like summaries": (
        "image,Sam,Min,Max,Se,N,Mo\n" + each_photo("{name}," + SIX),
        {"score_column": ["Sam", "Min", "Max", "Se", "N", "Mo"]},
        False,
    ),
    "series of raters and a mean": (
        line("zdjęcie", [f"Sędzia {r}" for r in range(1, 7)], "Średnia")
        + each_photo("{name}," + SIX + ",{m}"),
        {"score_column": "Sędzia *"},
        False,
    ),
    "french summaries": (
        line("juge", FILES)
        + each_rater("{who}")
        + line("Moyenne", ROUNDED)
        + line("Écart type", A.std(axis=0, ddof=1).round(2)),
        {},
        True,
    ),
    "chinese summaries on top": (
        line("被试", FILES)
        + line("总分", A.sum(axis=0))
        + line("平均", ROUNDED)
        + each_rater("{r}"),
        {},
        True,
    ),
    "summary between the raters": (
        line("juez", FILES)
        + each_rater("a{r}", A[:3])
        + line("Media", A[:3].mean(axis=0).round(2))
        + each_rater("b{r}", A[3:])
        + line("Media", A[3:].mean(axis=0).round(2)),
        None,
        False,
    ),
    "summary as a rater": (
        "rater,image,score\n"
        + long("{who},{file},{s}")
        + each_photo("Mittelwert,{file},{m}")
        + each_photo("Streuung,{file},{sd}"),
        {},
        True,
    ),
    "summary as a rater, under each photo": (
        "Vp,Bild,Note\n"
        + "".join(
            "".join(f"vp{r},{FILES[p]},{A[r, p]}\n" for r in range(6))
            + f"Summe,{FILES[p]},{A[:, p].sum()}\n"
            for p in range(8)
        ),
        {"rater_column": "Vp"},
        False,
    ),
    "total below the photos": (
        "Bild;Note\n" + each_photo("{file};{comma}") + "Gesamt;4,1\n",
        {"on_missing": "drop"},
        False,
    ),
    "stacked with titles": (
        "Atrakcyjność\nzdjęcie,ocena\n"
        + each_photo("{file},{m}")
        + "\nDominacja\nzdjęcie,ocena\n"
        + each_photo("{file},{other}"),
        {"traits": "Atrakcyjność"},
        False,
    ),
    "stacked under other labels": (
        "Bild,Schönheit\n"
        + each_photo("{file},{m}")
        + "\nBild,Vertrauen\n"
        + each_photo("{file},{other}"),
        None,
        False,
    ),
    "stacked rows of raters": (
        line("Attrait", FILES)
        + each_rater("j{r}")
        + "\n"
        + line("Confiance", FILES)
        + each_rater("j{r}", B),
        None,
        False,
    ),
    "one rater, coded traits": (
        "Bild,Frage,Wert\n"
        + each_photo("{file},Q1,{m}\n{file},Q2,{other}\n{file},Q3,{0}"),
        {"traits": "Q1"},
        False,
    ),
    "a trait for each group": (
        "rater,Merkmal,image,score\n"
        + long("a{r},schön,{file},{s}")
        + long("b{r},klug,{file},{s}", B),
        {"traits": "schön"},
        False,
    ),
    "one rater, whole ratings of coded traits": (
        "Bild,Frage,Wert\n" + long("{file},Q{r},{s}", np.vstack([A[:1], B])),
        None,
        False,
    ),
    "summary amid the raters' names": (
        "rater,image,score\n"
        + long("{who},{file},{s}", raters=range(2))
        + each_photo("Mittelwert,{file},{m}")
        + long("{who},{file},{s}", raters=range(2, 6)),
        {},
        True,
    ),
    "one named rater, traits coded like raters": (
        "subject,Bild,Frage,Wert\n" + long("1,{file},P{r},{s}", B),
        None,
        False,
    ),
    "coded raters, one of two traits": (
        "Bewerter,Bild,Art,Note\n" + long("B{r},{file},a,{s}\nB{r},{file},b,{other}"),
        {"where": {"Art": "a"}},
        False,
    ),
    "initials that look like a summary": (
        "rater,image,score\n" + long("{who},{file},{s}").replace("Tim", "SD"),
        {},
        True,
    ),
    "two traits in columns": (
        "participant,image,attrait,confiance\n" + long("{r},{file},{s},{other}"),
        {"traits": "attrait"},
        False,
    ),
    **{
        f"{code} for no answer": (
            "rater,image,score\n" + with_code(code),
            {"na_values": [code]},
            False,
        )
        for code in (9, 99, -1, -9, 77, 999)
    },
}


def read(folder, text, **options):
    for name in FILES:
        (folder / name).touch()
    (folder / "ratings.csv").write_text(text, encoding="utf-8")
    return load_rated_faces(folder, folder / "ratings.csv", **options)


def check(faces):
    np.testing.assert_allclose(faces.target, MEAN, atol=1e-3)
    # A mean that is taken for a rater would leave the target as it is.
    assert faces.n_ratings.max() <= len(A)


@pytest.mark.parametrize("case", CASES)
def test_with_no_option_a_table_is_read_right_or_refused(tmp_path, case):
    text, _, unaided = CASES[case]
    try:
        faces = read(tmp_path, text)
    except ValueError as error:
        if unaided or not ADVICE.search(str(error)):
            raise
    else:
        check(faces)


@pytest.mark.parametrize("case", [case for case in CASES if CASES[case][1]])
def test_options_settle_a_table(tmp_path, case):
    text, options, _ = CASES[case]
    check(read(tmp_path, text, **options))


def test_a_rater_who_happens_to_give_the_mean_is_kept(tmp_path):
    scores = np.array([[1] * 8, [5, 7] * 4, [3, 4] * 4])
    faces = read(
        tmp_path, "rater,image,score\n" + long("{who},{file},{s}", scores, range(3))
    )
    assert faces.raters == PEOPLE[:3]
    with pytest.raises(ValueError, match="'Jörg', may be a rater"):
        read(tmp_path, line("rater", FILES) + each_rater("{who}", scores))


def test_a_median_among_many_ratings_is_refused_but_equal_raters_are_not(tmp_path):
    files = [f"f{n}.jpg" for n in range(30)]
    study = Study(tmp_path, *files)
    scores = np.random.default_rng(0).integers(1, 8, (3, 30))

    def load(rows):
        table = pd.DataFrame(rows, pd.Index(PEOPLE[:4], name="rater"), files)
        return load_rated_faces(study.folder, table.reset_index().melt("rater"))

    assert load([scores[0]] * 4).raters == PEOPLE[:4]
    with pytest.raises(ValueError, match="'Lena', may be a rater or a summary"):
        load([*scores, np.median(scores, axis=0)])
