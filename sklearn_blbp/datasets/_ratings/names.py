"""Match the names in a table to the photos in a folder."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..._core.messages import some_of
from ..._photo.folders import PHOTO_EXTENSIONS, find_photos, has_photo_extension

Parts = tuple[str, ...]

_QUOTES = "\"'\u2018\u2019\u201c\u201d "
_WHOLE_NUMBER = re.compile(r"(\d+)(\.0+)?")
_LEADING_NUMBER = re.compile(r"(\d+)[-_ .]")


class PhotoIndex:
    """The photos in a folder, found by any tail of their paths."""

    def __init__(self, folder: Path) -> None:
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
            stem = parts[-1].rpartition(".")[0]
            aliases = _aliases(parts[-1], stem)
            for start in range(len(parts)):
                folders = parts[start:-1]
                self._by_tail[*folders, parts[-1]].append(photo)
                self._by_tail[*folders, stem].append(photo)
                for alias in aliases:
                    self._by_alias[*folders, alias].append(photo)

    def has(self, name: str) -> bool:
        """Tell whether a name fits at least one photo."""
        return bool(self._candidates(_split(name)))

    def is_name(self, cell: str) -> bool:
        """Tell whether a cell is a photo's name, be that photo here or not."""
        return has_photo_extension(cell) or self.has(cell)

    def match(self, names: Iterable[str]) -> dict[str, int]:
        """Map each name that has a photo to that photo's position in `paths`."""
        claims: dict[int, list[tuple[str, Parts]]] = defaultdict(list)
        for name in names:
            parts = _split(name)
            if candidates := self._candidates(parts):
                claims[self._choose(name, candidates)].append((name, parts))
        return {
            name: photo
            for photo, claimants in claims.items()
            for name in self._settle(photo, claimants)
        }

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

    def _choose(self, name: str, candidates: list[int]) -> int:
        if len(candidates) == 1:
            return candidates[0]
        # Only a name that is a photo's path to the letter breaks a tie.
        spelled = (self.folder / name.replace("\\", "/")).absolute()
        paths = {photo: self.paths[photo].absolute() for photo in candidates}
        exact = [
            photo
            for photo, path in paths.items()
            if spelled in (path, path.with_suffix(""))
        ]
        if len(exact) == 1:
            return exact[0]
        photos = some_of(self.paths[photo] for photo in candidates)
        raise ValueError(
            f"the name '{name}' fits several photos: {photos}. Add the subfolder or "
            "extension to the name, or give a folder that holds only one of them."
        )

    def _settle(self, photo: int, claimants: list[tuple[str, Parts]]) -> list[str]:
        """Keep names from different folders from passing as one photo."""
        if len(claimants) == 1:
            return [claimants[0][0]]
        own = self._parts[photo][:-1]
        depth = max(len(own) - 1, 1)
        folders = {name: parts[:-1][-depth:] for name, parts in claimants}
        distinct = set(folders.values()) - {()}
        agreeing = {tail for tail in distinct if own[-len(tail) :] == tail}
        if len(distinct) <= 1:
            return list(folders)
        if agreeing:
            return [name for name, tail in folders.items() if tail in {(), *agreeing}]
        raise ValueError(
            f"the names {some_of(folders)} are in different folders, but all lead to "
            f"'{self.paths[photo]}'. Keep the photos in the table's subfolders, or "
            "give each photo one name."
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


def _aliases(file: str, stem: str) -> set[str]:
    """Give the names that a photo has after a trip through a spreadsheet or R."""
    aliases = set()
    if stem.isdecimal():  # Spreadsheets turn 001 into 1.
        aliases.add(stem.lstrip("0"))
    if stem[:1].isdecimal():  # R turns the column 001 into X001.
        aliases |= {f"x{stem}", f"x{file}"}
    if number := _LEADING_NUMBER.match(stem):  # A face's number, then its view.
        aliases.add(f"x{number[1]}")
    return aliases
