"""Match the names in a table to the photos in a folder."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from ..._core.messages import some_of
from ..._photo.folders import PHOTO_EXTENSIONS, find_photos, has_photo_extension

Parts = tuple[str, ...]

_QUOTES = "\"'\u2018\u2019\u201c\u201d "
_WHOLE_NUMBER = re.compile(r"(\d+)(\.0+)?")
_BARE_NUMBER = re.compile(r"x?[1-9]\d*(\.0+)?|0", re.IGNORECASE)
_LEADING_NUMBER = re.compile(r"(\d+)[-_ .]")
_EXTENSION = re.compile(rf"\.({'|'.join(e[1:] for e in PHOTO_EXTENSIONS)})(?![^\W_])")
_LAST_WORD = re.compile(r"""[^\s"'<>=(\[,;]*$""")
_UPLOAD_HASH = re.compile(r"[0-9a-f]{8}-$")


class PhotoIndex:
    """The photos in a folder, found by any tail of their paths."""

    def __init__(self, folder: Path, pattern: str | None = None) -> None:
        self.folder = folder
        self.paths = find_photos(folder)
        if not self.paths:
            raise FileNotFoundError(
                f"There is no photo in '{folder}' or its subfolders. Give the folder "
                f"that holds files ending in {', '.join(PHOTO_EXTENSIONS)}."
            )
        root = _fold(folder.resolve().name or "root")
        n_outer = len(folder.parts)
        # A path starts at the folder's own name, which tables often include.
        self._parts = [
            (root, *map(_fold, path.parts[n_outer:-1]), _file_key(path.name))
            for path in self.paths
        ]
        self._subfolders = {name for parts in self._parts for name in parts[1:-1]}
        self._by_tail: dict[Parts, list[int]] = defaultdict(list)
        self._by_alias: dict[Parts, list[int]] = defaultdict(list)
        for photo, parts in enumerate(self._parts):
            names = {parts[-1], parts[-1].rpartition(".")[0]}
            if pattern is not None:
                names = _names_by_pattern(parts, pattern)
            aliases = {alias for name in names for alias in _aliases(name)}
            for start in range(len(parts)):
                for name in names:
                    self._by_tail[*parts[start:-1], name].append(photo)
                for alias in aliases:
                    self._by_alias[*parts[start:-1], alias].append(photo)

    def has(self, name: str) -> bool:
        """Tell whether a name fits at least one photo."""
        return bool(self._candidates(_split(name)) or self._mention(name))

    def is_name(self, cell: str) -> bool:
        """Tell whether a cell is a photo's name, be that photo here or not."""
        return bool(_EXTENSION.search(cell.lower())) or self.has(cell)

    def is_sure_name(self, cell: str) -> bool:
        """Tell whether a cell is a name, and not a number that happens to be one."""
        return not _BARE_NUMBER.fullmatch(cell) and self.is_name(cell)

    def question_in(self, label: str) -> str:
        """Give what a label such as ``ana.jpg - How old?`` says beside the name."""
        mention = None if self._candidates(_split(label)) else self._mention(label)
        return mention[1] if mention else ""

    def match(self, names: Iterable[str]) -> dict[str, list[int]]:
        """Give the photos that each name fits, as positions in `paths`."""
        matches: dict[str, list[int]] = {}
        claims: dict[int, dict[str, Parts]] = defaultdict(dict)
        mentions = set()
        for name in names:
            parts = _split(name)
            if not self._candidates(parts) and (mention := self._mention(name)):
                parts = mention[0]
                mentions.add(name)
            matches[name] = self._closest(name, self._candidates(parts))
            if len(matches[name]) == 1:
                claims[matches[name][0]][name] = parts
        for photo, claimants in claims.items():
            if len(claimants) > 1:
                for name in claimants.keys() - self._settle(photo, claimants, mentions):
                    matches[name] = []
        return matches

    def _mention(self, cell: str) -> tuple[Parts, str] | None:
        """Find the one photo whose file name is in a text. Give the rest of it too."""
        text, found = unquote(cell), {}
        for extension in _EXTENSION.finditer(text.lower()):
            end = extension.end()
            for start in range(max(end - 255, 0), extension.start()):
                file = _file_key(text[start:end])
                if (file,) in self._by_tail and not text[start - 1 : start].isalnum():
                    before = text[max(start - 255, 0) : start]
                    path = _LAST_WORD.findall(before)[0]
                    # What is joined to the front sets a file apart, as a folder does.
                    parts = (*_split(_UPLOAD_HASH.sub("", path) + "/x")[:-1], file)
                    rest = text[: start - len(path)] + text[end:]
                    found[parts] = " ".join(rest.split()).strip("-_: ")
                    break
        return found.popitem() if len(found) == 1 else None

    def _candidates(self, parts: Parts) -> list[int]:
        """Find the photos that share the longest tail with a name."""
        if not parts:
            return []
        index = self._by_tail
        if parts[-1:] not in index:
            index = self._by_alias
            if number := _WHOLE_NUMBER.fullmatch(parts[-1]):
                parts = (*parts[:-1], number[1].lstrip("0"))
        length = 0
        while length < len(parts) and parts[-length - 1 :] in index:
            length += 1
        if length == 0:
            return []
        # `men/01.jpg` is not `women/01.jpg` where both of these folders exist.
        if length < len(parts) and parts[-length - 1] in self._subfolders:
            return []
        return index[parts[-length:]]

    def _closest(self, name: str, candidates: list[int]) -> list[int]:
        """Break a tie only for a name that is a photo's path to the letter."""
        if len(candidates) < 2:
            return candidates
        spelled = (self.folder / name.replace("\\", "/")).absolute()
        paths = {photo: self.paths[photo].absolute() for photo in candidates}
        exact = [
            n for n, path in paths.items() if spelled in (path, path.with_suffix(""))
        ]
        return exact or candidates

    def _settle(
        self, photo: int, claimants: dict[str, Parts], mentions: set[str]
    ) -> list[str]:
        """Keep the names of different files from passing as one photo."""
        if claimants.keys() - mentions:  # Beside `a.jpg`, `old a.jpg` is another file.
            claimants = {
                name: parts
                for name, parts in claimants.items()
                if not (name in mentions and has_photo_extension(name))
            }
        own = self._parts[photo][:-1]
        depth = max(len(own) - 1, 1)
        folders = {name: parts[:-1][-depth:] for name, parts in claimants.items()}
        distinct = set(folders.values()) - {()}
        agreeing = {tail for tail in distinct if own[-len(tail) :] == tail}
        if len(distinct) <= 1:
            return list(folders)
        if agreeing:
            return [name for name, tail in folders.items() if tail in {(), *agreeing}]
        raise ValueError(
            f"the names {some_of(folders)} are in different folders or have different "
            f"prefixes, but all lead to '{self.paths[photo]}'. Keep the photos in the "
            "table's subfolders, or give each photo one name."
        )


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def _file_key(name: str) -> str:
    return _fold(name).replace(".jpeg", ".jpg").replace(".tiff", ".tif")


def _split(name: str) -> Parts:
    *folders, file = name.strip(_QUOTES).replace("\\", "/").split("/")
    if not file:
        return ()
    return (
        *(_fold(part) for part in folders if part not in ("", ".")),
        _file_key(file),
    )


def _names_by_pattern(parts: Parts, pattern: str) -> set[str]:
    """Give each text that ``{name}`` can stand for in a photo's path."""
    pattern = _file_key(pattern).replace("[", "[[]")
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
    """Give the forms that a name has after a trip through a spreadsheet or R."""
    aliases = set()
    if name.isdecimal():  # Spreadsheets turn 001 into 1.
        aliases.add(name.lstrip("0"))
    if name[:1].isdecimal():  # R turns the column 001 into X001.
        aliases.add(f"x{name}")
    if number := _LEADING_NUMBER.match(name):  # A face's number, then its view.
        aliases.add(f"x{number[1]}")
    return aliases
