"""However a table is saved or typed, it gives the same ratings or a clear error."""

import zipfile

import pytest
from ratings_study import Study, workbook

from sklearn_blbp.datasets import load_rated_faces
from sklearn_blbp.datasets._ratings import sources as _table

SCORES = {"ana.jpg": 3.5, "ben.jpg": 2.0, "kim.jpg": 4.25}
CLEAN = "image,score\nana.jpg,3.5\nben.jpg,2\nkim.jpg,4.25\n"
ROWS = [("image", "score"), *SCORES.items()]

SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n  \n"),
    "title": "Study 2 of 3\nExported by:,Ann\n\n" + CLEAN,
    "excel hint": "sep=,\n" + CLEAN,
    "units row": CLEAN.replace("score\n", "score\nfile,points\n"),
    "total and footnote": CLEAN + "Mean,3.25\nRated in May\n",
    "header again": CLEAN.replace("ben", "image,score\nben"),
    "other labels": CLEAN.replace("image,score", "Bild,Attraktivität"),
    "decimal commas": "image;score\nana.jpg;3,5\nben.jpg;2\nkim.jpg;4,25",
    "quoted commas": '"image","score"\n"ana","3,5"\n"ben","2"\n"kim","4,25"',
    "score first": "score,image\n3.5,ana\n2,ben\n4.25,kim",
    "pandas index": ",image,beauty\n0,ana,3.5\n1,ben,2\n2,kim,4.25",
    "headerless": "ana.jpg 3.5\nben.jpg\t2\nkim.jpg 4.25",
    "headerless commas": "ana 3,5\nben 2,0\nkim 4,25",
    "headerless title": "Ratings\nana,3.5\nben,2\nkim,4.25",
    "full-width digit": CLEAN.replace("2\n", "\N{FULLWIDTH DIGIT TWO}\n"),
}


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_of_one_table(study, text):
    faces = study.load(text)
    assert study.scores(faces) == SCORES
    assert faces.rater_scores is None
    assert faces.n_dropped == 0


@pytest.mark.parametrize(
    "encoding, names",
    [
        ("utf-8", ["皇淬廖杝皇淬", "José", "Иван"]),
        ("utf-8-sig", ["Zoë", "顔"]),
        ("utf-16", ["Zoë", "顔"]),
        ("cp1252", ["Zoë", "José", "Müller", "Søren", "Núñez"]),
    ],
)
def test_encodings(tmp_path, encoding, names):
    expected = {f"{name}.jpg": float(n) for n, name in enumerate(names)}
    text = "image,score\n" + "".join(f"{a},{b}\n" for a, b in expected.items())
    assert Study(tmp_path, *expected).read(text, encoding=encoding) == expected


@pytest.mark.parametrize("quote", ['"', ""])
def test_headerless_names_with_spaces(tmp_path, quote):
    study = Study(tmp_path, "face 1.jpg", "ben.jpg")
    text = f"{quote}face 1.jpg{quote} 3\nben.jpg -2\n"
    assert study.read(text) == {"face 1.jpg": 3, "ben.jpg": -2}


def test_three_decimals_after_a_comma_need_evidence(study):
    assert study.read("ana;3,125\nben;2") == {"ana.jpg": 3.125, "ben.jpg": 2}
    assert study.read("ana\t3,125\nben\t2,5") == {"ana.jpg": 3.125, "ben.jpg": 2.5}
    for text in ['ana,"1,250"\nben,980', "ana;1.250\nben;980,5"]:
        with pytest.raises(ValueError, match=r"'1.250' in row 1 .* thousands"):
            study.load(text)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the table is empty"),
        ("image,score\n", "no row has both a number and the name"),
        ("\0\1\2" * 99, "neither readable text nor a workbook"),
        (CLEAN.replace("3.5", "good"), "'good' in row 2 is not one number"),
        (CLEAN.replace("4.25", "inf"), "'inf' in row 4 is not one number"),
        (CLEAN.replace("4.25", "1e999"), "'1e999' in row 4 is not one number"),
        (CLEAN.replace("4.25", "4,25"), "row 4 has more cells than the header"),
        ('image,score,note\nana,3,\nben,2,"odd\nkim,4,\n', "row 3.* quotes"),
        ('image,score,note\nana,3,"a\nben,2,"b\nkim,4,\n', "Check its quotes"),
    ],
    ids=lambda value: value[-12:].replace("\0", ""),
)
def test_faults_name_the_file_and_the_cause(study, text, message):
    with pytest.raises(ValueError, match=rf"ratings\.csv', .*{message}"):
        study.load(text)


def test_workbook_with_a_cover_sheet_and_a_title(study):
    book = workbook(About=[["Raters", 12, 14]], Data=[["Study 1"], [], *ROWS])
    assert study.scores(study.load_workbook(book)) == SCORES


def test_several_sheets_of_ratings_need_a_choice(study):
    book = workbook(Men=ROWS, Women=[("ana", 1)])
    with pytest.raises(ValueError, match=r"'Men', 'Women'. Choose one with sheet"):
        study.load_workbook(book)
    with pytest.raises(ValueError, match="no sheet 'All'"):
        study.load_workbook(book, sheet="All")
    assert study.scores(study.load_workbook(book, sheet="Women")) == {"ana.jpg": 1}


def test_workbook_keeps_leading_zeros(tmp_path):
    study = Study(tmp_path, "001.jpg", "1.jpg", "002.jpg", "2.jpg", "003.jpg")
    book = workbook(Data=[("face", "score"), ("001", 5), (2, 6), (3, 7)])
    book["Data"]["A3"].number_format = "000"
    scores = study.scores(study.load_workbook(book))
    assert scores == {"001.jpg": 5, "002.jpg": 6, "003.jpg": 7}


def test_workbook_is_known_by_its_content(study):
    workbook(Data=ROWS).save(study.table)
    assert study.scores(load_rated_faces(study.folder, study.table)) == SCORES


def test_truncated_workbook_and_other_archives(study):
    workbook(Data=ROWS).save(study.table)
    study.table.write_bytes(study.table.read_bytes()[:2000])
    with pytest.raises(ValueError, match="Save the ratings as CSV"):
        load_rated_faces(study.folder, study.table)
    with zipfile.ZipFile(study.table, "w") as archive:
        archive.writestr("content.xml", "<spreadsheet/>")
    with pytest.raises(ValueError, match="no intact XLSX workbook"):
        load_rated_faces(study.folder, study.table)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_CELLS"])
def test_size_limits(study, monkeypatch, limit):
    monkeypatch.setattr(_table, limit, 7)
    with pytest.raises(ValueError, match="more than the limit of 7"):
        study.load_workbook(workbook(Data=ROWS))


def test_wrong_arguments(study, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"ratings\.csv' does not exist"):
        load_rated_faces(study.folder, study.table)
    with pytest.raises(ValueError, match=r"on_missing must be .*'drop'"):
        study.load(CLEAN, on_missing="skip")
    with pytest.raises(ValueError, match="only an XLSX workbook has sheets"):
        study.load(CLEAN, sheet="Data")
    with pytest.raises(FileNotFoundError, match="photos' is a folder"):
        load_rated_faces(study.folder, study.folder)
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match=r"no photo in .*empty'"):
        load_rated_faces(tmp_path / "empty", study.table)
