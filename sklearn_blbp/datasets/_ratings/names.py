"""Match the names in a table to the photos in a folder."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from ..._core.messages import ParameterError, some_of
from ..._photo.folders import PHOTO_EXTENSIONS, find_photos, has_photo_extension

_QUOTES = "\"'\u2018\u2019\u201c\u201d "
_BARE_NUMBER = re.compile(r"x?[1-9]\d*(\.0+)?|0", re.IGNORECASE)
_EXTENSION = re.compile(
    rf"(?ai)({'|'.join(map(re.escape, PHOTO_EXTENSIONS))})(?![^\W_])"
)
_PATH_BEFORE = re.compile(r"""(?<![^\s"'<>=(\[,;])[^\s"'<>=(\[,;]*$""")
# East Asian text has no spaces, so a word also ends where its script does.
_WORD = re.compile(r"[\u3040-\ud7af]+|[^\W_\u3040-\ud7af]+")


class PhotoIndex:
    """The photos in a folder, found by any tail of their paths."""

    def __init__(self, folder: Path, pattern: str | None = None) -> None:
        if pattern is not None and pattern.count("{name}") != 1:
            raise ParameterError("{image_pattern} must hold {{name}} once.")
        self.table = pd.DataFrame()  # The cells of a table that describes the photos.
        self.folder, self.paths = folder, find_photos(folder)
        if not self.paths:
            raise FileNotFoundError(f"There is no photo in '{folder}' or below it.")
        # A path starts at the folder's own name, which tables often include.
        root, n_outer = folder.resolve().name, len(folder.parts)
        self._parts = [_split("/".join([root, *x.parts[n_outer:]])) for x in self.paths]
        self._subfolders = {name for parts in self._parts for name in parts[1:-1]}
        self._most_words = max(len(_WORD.findall(path.name)) for path in self.paths)
        # Guessing and reading ask about the same cells many times.
        self._photos_of = cache(lambda cell: self.fits(self._name_in(cell)))
        self._by_tail: dict[tuple[str, ...], list[int]] = defaultdict(list)
        keys = {parts[-1].rpartition(".")[0] for parts in self._parts}
        for photo, parts in enumerate(self._parts):
            names = {parts[-1], parts[-1].rpartition(".")[0]}
            names = names if pattern is None else _names_by_pattern(parts, pattern)
            for name in names | {x for y in names for x in _aliases(y)} - keys:
                for start in range(len(parts)):
                    self._by_tail[*parts[start:-1], name].append(photo)

    def __str__(self) -> str:
        names = some_of((path.name for path in self.paths), 3)
        return f"The photos in '{self.folder}' are called {names}"

    def has(self, cell: str) -> bool:
        """Tell whether a cell fits at least one photo."""
        return bool(self._photos_of(cell))

    def is_name(self, cell: str) -> bool:
        """Tell whether a cell is a photo's name, even of a photo that is missing."""
        return bool(_EXTENSION.search(cell)) or self.has(cell)

    def is_sure_name(self, cell: str) -> bool:
        """Tell whether a cell is a name, and not a number that happens to be one."""
        return not _BARE_NUMBER.fullmatch(cell) and self.is_name(cell)

    def is_in_label(self, label: str) -> bool:
        """Tell whether a label surely names a photo."""
        return self.is_sure_name(label) or self.is_sure_name(self.split(label)[0])

    def split(self, label: str) -> tuple[str, str]:
        """Give the one name that a label holds as a whole word, or "", and the rest."""
        if self.fits(label):
            return label, ""
        text = unquote(label)
        words = list(_WORD.finditer(text))
        starts = {
            text[first.start() : last.end()]: first.start()
            for n, first in enumerate(words)
            for last in words[n : n + self._most_words]
        }
        names = [name for name in starts if (_fold(name),) in self._by_tail]
        if _EXTENSION.search(text):
            names = list(filter(has_photo_extension, names))
        # In `f01_1`, the 1 is no second photo. Nor is `f01` in `f01_smile`.
        names = [name for name in names if not _BARE_NUMBER.fullmatch(name)] or names
        name = max(names, key=len, default="")
        if not name or any(other not in name for other in names):
            return "", label
        start, end = starts[name], starts[name] + len(name)
        if has_photo_extension(name):  # A folder or a prefix sets a file apart.
            start -= len(_PATH_BEFORE.findall(text[:start])[0])
        path = re.sub(r"[0-9a-f]{8}-$", "", text[start : end - len(name)])  # An upload.
        return f"{path}/{name}".lstrip("/"), question_in(text[:start] + text[end:])

    def match(self, cells: Iterable[str]) -> dict[str, list[int]]:
        """Give the photos that each cell fits, as positions in `paths`."""
        matches = {cell: self._photos_of(cell) for cell in cells}
        claims: dict[int, list[str]] = defaultdict(list)
        for cell, fits in matches.items():
            claims[fits[0] if len(fits) == 1 else -1].append(cell)
        for photo, claimants in claims.items():
            if photo >= 0 and len(claimants) > 1:
                matches |= {x: [] for x in self._impostors(photo, claimants)}
        return matches

    def positions(self, cells: Iterable[str]) -> list[int]:
        """Give each cell's position in `paths`, or -1 unless it fits just one photo."""
        return [x[0] if len(x) == 1 else -1 for x in self.match(cells).values()]

    def _impostors(self, photo: int, cells: list[str]) -> list[str]:
        """Keep `men/1.jpg` and `women/1.jpg` from passing as one photo."""
        own = self._parts[photo][:-1]
        depth = max(len(own) - 1, 1)
        folders = {x: _split(self._name_in(x))[:-1][-depth:] for x in cells}
        others = [
            x for x, tail in folders.items() if tail and tail != own[-len(tail) :]
        ]
        if len(set(folders.values()) - {()}) < 2:
            # Beside `a.jpg`, `old_a.jpg` is another file.
            prefixed = [
                x for x in others if has_photo_extension(x) and not self.fits(x)
            ]
            return prefixed if len(prefixed) < len(cells) else []
        if len(others) == len(cells):
            raise ValueError(
                f"the names {some_of(cells)} are in different folders or have "
                "different prefixes, but fit one photo. Restore the photos' paths."
            )
        return others

    def _name_in(self, cell: str) -> str:
        return (_EXTENSION.search(cell) and self.split(cell)[0]) or cell

    def fits(self, name: str) -> list[int]:
        """Find the photos that share the longest tail with a name."""
        parts, length = _split(name), 0
        if parts[-1:] not in self._by_tail and re.fullmatch(r"\d+(\.0+)?", parts[-1]):
            parts = (*parts[:-1], str(int(parts[-1].partition(".")[0])))
        while length < len(parts) and parts[-length - 1 :] in self._by_tail:
            length += 1
        # `men/01.jpg` is not `women/01.jpg` where both of these folders exist.
        if not length or self._subfolders.intersection(parts[:-length][-1:]):
            return []
        fits = self._by_tail[parts[-length:]]
        # Only a name that is a photo's whole path breaks a tie.
        return [n for n in fits if len(self._parts[n]) == len(parts) + 1] or fits


def question_in(rest: str) -> str:
    """Tidy what is left of a label once the photo's name is cut out."""
    rest = re.sub(r"\[\]|\(\)", " ", rest).replace("__", "_")
    return " ".join(rest.split()).strip("-_:. ")


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    return text.replace(".jpeg", ".jpg").replace(".tiff", ".tif")


def _split(name: str) -> tuple[str, ...]:
    *folders, file = _fold(name).strip(_QUOTES).replace("\\", "/").split("/")
    return *(folder for folder in folders if folder not in ("", ".")), file


def _names_by_pattern(parts: tuple[str, ...], pattern: str) -> set[str]:
    """Give each text that ``{name}`` can stand for in a photo's path."""
    pattern = _fold(pattern).replace("[", "[[]")
    path = "/".join(parts[-pattern.count("/") - 1 :])
    if not pattern.endswith((*PHOTO_EXTENSIONS, ".*")):
        path = path.rpartition(".")[0]
    before, after = pattern.split("{name}")
    # A number is never cut in two, so that 1 does not find the photo 21.
    cuts = [cut.start() for cut in re.finditer(r"(?<!\d)|(?!\d)", path)]
    starts = [n for n in cuts if fnmatchcase(path[:n], before)]
    ends = [n for n in cuts if fnmatchcase(path[n:], after)]
    return {path[start:end] for start in starts for end in ends if start < end}


def _aliases(name: str) -> set[str]:
    """Give what 007 becomes in a spreadsheet, 7, and as a label in R, X007."""
    if name.isdecimal():
        return {str(int(name)), f"x{name}"}
    # In a name such as 007_03, the face's number is followed by its view.
    number = re.match(r"\d+", name)
    return {f"x{name}", f"x{re.split('[-_ .]', name)[0]}"} if number else set()
