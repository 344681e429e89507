import io
import warnings
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text

from sklearn_blbp.plots import BlockCountDisplay, ContactSheetDisplay, RatingDisplay
from sklearn_blbp.plots._text import plain

QUESTION = "How trustworthy does this person look to you, at first sight, when "
RATED, PREDICTED = np.random.default_rng(0).uniform(size=(2, 120))
GROUPS = {
    "few": np.resize(["female", "male"], 120),
    "many": np.arange(120) % 12,
    "long": np.resize([QUESTION + "smiling", QUESTION + "neutral"], 120),
}


def curves():
    rows = [((n, n), f"radius={r}", n * r, 1) for n in range(1, 11) for r in range(12)]
    return BlockCountDisplay(
        pd.DataFrame(rows, columns=["grid", "setting", "mean", "std"])
    )


def displays():
    ratings = [RatingDisplay(RATED, PREDICTED, g, r=True) for g in GROUPS.values()]
    return [*ratings, curves()]


def assert_legends_cover_no_axes(figure):
    figure.draw_without_rendering()
    for ax in figure.axes:
        legend = ax.get_legend().get_window_extent()
        assert not any(legend.overlaps(other.bbox) for other in figure.axes)
        assert not legend.overlaps(ax.xaxis.label.get_window_extent())
        assert all(figure.bbox.contains(*corner) for corner in legend.corners())


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_legends_in_a_grid_cover_no_panel(layout):
    figure, axes = plt.subplots(2, 2, figsize=(8, 9), layout=layout)
    for display, ax in zip(displays(), axes.flat, strict=True):
        display.plot(ax)
    assert_legends_cover_no_axes(figure)


@pytest.mark.parametrize("display", displays())
def test_a_figure_grows_to_hold_its_legend(display):
    figure = display.plot(Figure()).figure_
    assert_legends_cover_no_axes(figure)
    assert display.ax_.bbox.height / figure.dpi > 2.5
    assert not plt.get_fignums()


def test_ratings_stay_in_view_on_shared_axes():
    _, axes = plt.subplots(1, 2, sharex=True, sharey=True)
    for scale, ax in zip((9, 1), axes, strict=True):
        RatingDisplay.from_predictions(scale * RATED, scale * PREDICTED, ax=ax)
    assert axes[0].get_xlim()[1] > 9 * RATED.max()


def test_text_is_11_pixels_high_when_a_panel_is_350_pixels_wide():
    figure = RatingDisplay(RATED, PREDICTED, GROUPS["long"]).plot().figure_
    points = min(text.get_size() for text in figure.findobj(Text) if text.get_text())
    assert points / 72 * 350 / figure.get_figwidth() >= 11


def test_long_names_are_shown_whole_and_stay_in_the_figure():
    names = [QUESTION + "smiling", QUESTION + "neutral"]
    rated = pd.DataFrame(dict.fromkeys(names, RATED))
    display = RatingDisplay.from_predictions(rated, rated, GROUPS["long"])
    display.figure_.draw_without_rendering()
    for ax, name in zip(display.axes_, names, strict=True):
        assert ax.get_title().replace("\n", " ") == f"{name} n = 120"
    first, second = (ax.title.get_window_extent() for ax in display.axes_)
    assert 0 < first.x0 < first.x1 < second.x0 < second.x1 < display.figure_.bbox.x1
    assert first.y1 < display.figure_.bbox.y1


def test_long_captions_do_not_reach_the_next_row_of_a_contact_sheet():
    names = [f"session_2_camera_left_participant_{i}_neutral.jpg" for i in range(6)]
    images = [np.zeros((9, 8, 3), np.uint8)] * 6
    sheet = ContactSheetDisplay(images, names, [None] * 6).plot()
    sheet.figure_.draw_without_rendering()
    assert [text.get_text().replace("\n", "") for text in sheet.ax_.texts] == names
    boxes = [part.get_window_extent() for part in (*sheet.ax_.texts, *sheet.ax_.images)]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12


@given(st.text("ab 魅", max_size=400), st.integers(12, 60))
def test_names_that_differ_at_their_end_stay_distinct(start, width):
    first, second = (plain(start + end, width)["text"] for end in "12")
    assert first != second
    assert len(first.splitlines()) <= 8
    assert max(map(len, first.splitlines())) <= width


def test_a_letter_that_the_usual_font_lacks_comes_from_another_font():
    # DejaVu Sans lacks this letter, and matplotlib's own STIX fonts have it.
    display = RatingDisplay.from_predictions([1, 2], [1, 2], ["\u210a", "b"])
    with warnings.catch_warnings(action="error"):
        display.figure_.savefig(io.BytesIO())
    families = display.ax_.get_legend().texts[1].get_fontfamily()
    assert len(families) == 2
    assert "resort" not in families[1].lower()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_any_name_gives_a_valid_svg():
    display = RatingDisplay.from_predictions([1, 2], [1, 2], ["魅力", "<a>\x01"])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(svg := io.BytesIO(), format="svg")
    words = set(ElementTree.fromstring(svg.getvalue()).itertext())
    assert {"魅力 (n = 1)", "<a>? (n = 1)"} <= words
