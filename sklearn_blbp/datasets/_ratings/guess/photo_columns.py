"""Tell whether each photo has a column, and find the question in each label."""

import re
from collections import Counter, defaultdict

import numpy as np

from ...._core.messages import ParameterError, some_of
from ..cells import form_of, is_word, looks_like_rating
from ..layout import Layout
from ..names import PhotoIndex, question_in
from ..table import Table
from . import labels as called


def find_photo_columns(
    table: Table, photos: PhotoIndex, layout: Layout
) -> dict[str, tuple[str, str]]:
    """Give the name and the question of each photo's column, if photos have columns."""
    texts = {label: label.partition(" (column ")[0] for label in table.labels}
    if not (parts := _named(table, texts, photos, layout)):
        parts = _numbered(texts, photos)
        if len(parts) < 2 or not _are_numbered_photos(table, [*parts], photos, layout):
            return {}
    # A missing photo's label is numbered like the others, or lies between them.
    found = list(parts)
    question_of = {form_of(texts[x]): parts[x][1] for x in found[::-1] if parts[x][0]}
    amid = table.labels[table.labels.index(found[0]) : table.labels.index(found[-1])]
    usual = parts[found[0]][1]

    def may_lack_its_photo(label: str) -> bool:
        if label not in amid or usual not in label or layout.mentions(label):
            return False
        return any(table.values(label)) and not any(map(is_word, table.values(label)))

    columns, seen = {}, Counter[tuple[str, str]]()
    for label in layout.score_columns or texts:
        text = texts[label]
        if label in parts or form_of(text) in question_of or may_lack_its_photo(label):
            name, question = parts.get(label) or photos.split(text)
            if not name:
                name, question = text, question_of.get(form_of(text), usual)
            # A second column with the same label may answer another question.
            seen[name, question] += 1
            repeat = f" ({seen[name, question]})" if seen[name, question] > 1 else ""
            columns[label] = name, (question or "rating") + repeat
    if not columns:
        raise ParameterError("there is a column for each photo. Remove {score_column}.")
    # A question with no number among its answers asks for comments.
    is_rated = table.map(looks_like_rating, list(columns)).any(axis=0)
    rated = {x[1] for x, yes in zip(columns.values(), is_rated, strict=True) if yes}
    columns = {label: x for label, x in columns.items() if x[1] in rated or not rated}
    is_asked = layout.traits or layout.score_columns or layout.mentions("question")
    return columns if is_asked else _without_asides(columns)


def _without_asides(columns: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """Beside the label ``7``, drop a time (``7_rt``) or a short survey (``bfi_7``)."""
    bare = {name for name, question in columns.values() if question == "rating"}
    sizes = Counter(question for _, question in columns.values())
    asides = {x for x in sizes if 2 * sizes[x] <= len(bare) and "rating" not in x}
    asides.update(filter(called.is_bookkeeping_label, sizes))
    return {x: y for x, y in columns.items() if y[0] not in bare or y[1] not in asides}


def _named(
    table: Table, texts: dict[str, str], photos: PhotoIndex, layout: Layout
) -> dict[str, tuple[str, str]]:
    """Split the labels that surely name a photo, unless the rows name them better."""
    parts = {x: photos.split(y) for x, y in texts.items() if photos.is_in_label(y)}
    if sum(map(photos.is_sure_name, texts.values())) > 1:
        return parts
    # `rating_01` or `score_anna` may hold a photo's name by chance.
    parts = {x: part for x, part in parts.items() if not called.is_in_series(x)}
    sample, first = table.sample(), table.labels[0]
    for label in set(texts) - {*parts, layout.rater_column}:
        cells = sample.values(label)
        n_names = sum(map(photos.is_sure_name, cells))
        is_likely = called.is_photo_label(label) or label == first
        is_likely = is_likely and not called.is_rater_label(label)
        if 2 * n_names > len(cells) and (is_likely or n_names > len(parts)):
            return {}
    return parts if len(parts) > 1 else {}


def _numbered(texts: dict[str, str], photos: PhotoIndex) -> dict[str, tuple[str, str]]:
    """Split the labels of a series, such as ``3_1``, at the number that varies."""
    series, parts = defaultdict(list), {}
    for label, text in texts.items():
        if not called.is_unlabelled(label):
            series[form_of(text)].append(label)
    for labels in series.values():
        pieces = np.array([re.split(r"(\d+)", texts[x]) for x in labels], dtype=object)
        does_vary = (pieces != pieces[0]).any(axis=0)
        for label, row in zip(labels, pieces, strict=True):
            names = set(filter(photos.has, row[does_vary]))
            if photos.has(texts[label]):
                parts[label] = texts[label], ""
            elif len(names) == 1:
                is_name = does_vary & (row == min(names))
                parts[label] = min(names), question_in("".join(row[~is_name]))
    return {label: parts[label] for label in texts if label in parts}


def _are_numbered_photos(
    table: Table, labels: list[str], photos: PhotoIndex, layout: Layout
) -> bool:
    """Tell whether labels such as ``7`` or ``rating_7`` stand for photos."""
    # A `subject` may be a rater or the person in a photo, so it settles nothing.
    raters = [x for x in table.labels if called.is_rater_label(x)]
    raters = [x for x in raters if "subj" not in x.lower()]
    raters = [layout.rater_column] if layout.rater_column else raters
    in_labels, in_rows = len(labels) / len(photos.paths), 0.0
    for label in set(table.labels) - {*labels, *raters}:
        names = list(filter(photos.has, table.sample().values(label)))
        if any(called.is_photo_label(label) or photos.is_sure_name(x) for x in names):
            return False
        if not called.is_measure_label(label):
            in_rows = max(in_rows, len(names) / len(photos.paths))
    # Q1 may well be the first question, and not the photo 1.
    are_plain = in_labels >= 0.9 and all(photos.split(label)[0] for label in labels)
    are_bare = raters and all(map(photos.has, labels))
    are_raters = any(map(called.is_one_raters_label, labels))
    are_stated = layout.rater_column or (layout.score_columns and not in_rows)
    are_likely = are_stated or (not are_raters and (are_plain or are_bare))
    if are_likely and (in_rows <= 0.5 or any(table.codes[x].is_unique for x in raters)):
        return True
    if are_raters and not in_rows < 0.9 <= in_labels:
        return False
    if layout.rater_column or in_labels < 0.9 <= in_rows:
        return False
    raise ParameterError(
        "the photos are numbered, and so are the columns {}. If each row is a photo, "
        "set {image_column}. If each row is a rater, set {rater_column}.",
        some_of(labels, 3),
    )
