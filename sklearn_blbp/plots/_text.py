"""Titles and legends that show a user's words in full, and cover no data."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.transforms import offset_copy

from ._display import cell_of

_MOST_LINES = 8
# Control characters would break an SVG file. Surrogates stand for the bytes of a file
# name that are not valid text.
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff]")


def plain(text: str, width: int = 60) -> dict[str, Any]:
    """Return Text properties that wrap a user's words, and never read them as TeX."""
    text = _NOT_TEXT.sub("?", text)
    if any(unicodedata.east_asian_width(letter) == "W" for letter in text):
        width = width * 3 // 5  # Chinese, Japanese and Korean letters are wider.
    lines = [line for part in text.splitlines() for line in textwrap.wrap(part, width)]
    if len(lines) > _MOST_LINES:  # Long names usually differ at their start or end.
        lines[3:-4] = ["…"]
    usual_font = font_manager.findfont(font_manager.FontProperties())
    fallbacks = {_fallback_font(letter, usual_font) for letter in "".join(lines)}
    return {
        "text": "\n".join(lines),
        "fontfamily": [*rcParams["font.family"], *sorted(filter(None, fallbacks))],
        "parse_math": False,
        "usetex": False,
    }


@cache
def _fallback_font(letter: str, usual_font: str) -> str | None:
    """Name an installed font that has the letter, if the usual font lacks it."""

    def has_letter(path: str) -> bool:
        return font_manager.get_font(path).get_char_index(ord(letter)) > 0

    if has_letter(usual_font):
        return None
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # A "last resort" font has a box for every letter.
        is_usable = "resort" not in font.name.lower() and Path(font.fname).exists()
        if is_usable and has_letter(font.fname):
            return font.name
    return None


def set_title(ax: Any, title: str) -> None:
    """Set a title of plain text, wrapped to the width of the axes."""
    text = ax.set_title("", fontsize="medium")
    text.set(**plain(title, letters_across(ax, "medium")))


def add_legend(
    ax: Any, handles: Sequence[Any], labels: Sequence[str], **options: Any
) -> None:
    """Add a legend of plain text below the x axis. Label the axis first."""
    # A handle and the gap after a column are about as wide as six letters.
    width = letters_across(ax, "small")
    n_columns = max(width // (max(map(len, labels)) + 6), 1)
    axis_height = (ax.bbox.y0 - ax.xaxis.get_tightbbox().y0) / ax.figure.dpi
    legend = ax.legend(
        handles,
        ["-"] * len(labels),  # Matplotlib would hide a label that starts with "_".
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-axis_height),
        ncols=n_columns,
        fontsize="small",
        frameon=False,
        **options,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(**plain(label, width))
    if not ax.figure.get_constrained_layout():
        # Take the room from these axes, as a colour bar does, or the legend would
        # cover the axes below.
        height = ax.get_position(original=True).height * ax.figure.bbox.height
        share = min(legend.get_window_extent().height / height, 0.8)
        cells = cell_of(ax).subgridspec(
            2, 1, hspace=0, height_ratios=(1 - share, share)
        )
        ax.set_subplotspec(cells[0])


def letters_across(ax: Any, font_size: str) -> int:
    """Estimate how many letters fit in the width of the axes."""
    pixels = ax.get_position(original=True).width * ax.figure.bbox.width
    points = font_manager.FontProperties(size=font_size).get_size_in_points()
    return max(int(pixels / ax.figure.dpi * 72 / (0.56 * points)), 12)
