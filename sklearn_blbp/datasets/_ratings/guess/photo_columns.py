"""Tell whether each photo has a column, and find the question in each label."""

import re
from collections import Counter

from ...._core.messages import ParameterError, some_of
from ..cells import form_of, is_word, looks_like_rating
from ..layout import Layout
from ..names import PhotoIndex
from ..table import Table
from . import labels as called

_GLUED = re.compile(r"(?<=[^\W\d_])(?=\d+$)")  # The place before the 7 in `rating7`.


def find_photo_columns(
    table: Table, photos: PhotoIndex, layout: Layout
) -> dict[str, tuple[str, str]]:
    """Give the name and the question of each photo's column, if photos have columns."""
    texts = {label: label.partition(" (column ")[0] for label in table.labels}
    found = [label for label in texts if photos.is_in_label(texts[label])]
    if len(found) < 2:
        texts = {
            x: y if photos.has(y) else _GLUED.sub(" ", y) for x, y in texts.items()
        }
        free = [x for x in texts if not called.is_one_raters_label(x)]
        free = [x for x in free if not called.is_unlabelled(x)]
        found = [label for label in free if photos.split(texts[label])[0]]
        if len(found) < 2 or not _are_numbered_photos(table, found, photos, layout):
            return {}
    # A missing photo's label is numbered like the others, or lies between them.
    parts = {label: photos.split(texts[label]) for label in found}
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
    return {label: x for label, x in columns.items() if x[1] in rated or not rated}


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
    are_likely = layout.rater_column or are_plain or are_bare
    if are_likely and (in_rows <= 0.5 or any(table.codes[x].is_unique for x in raters)):
        return True
    if layout.rater_column or in_labels < 0.9 <= in_rows:
        return False
    raise ParameterError(
        "the photos are numbered, and so are the columns {}. If each row is a photo, "
        "set {image_column}. If each row is a rater, set {rater_column}.",
        some_of(labels, 3),
    )
