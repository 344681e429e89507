"""``sklearn-blbp check``: report on a folder of photos before a long run."""

import math
from argparse import Namespace

from .._core.messages import count
from .._core.tables import write_table
from .._study.check import check_faces, find_faults
from ..plots import ContactSheetDisplay
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._photos import photos_in

_TABLE = "photos.csv"
_PER_SHEET = 60


def run(options: Namespace) -> None:
    photos = photos_in(options.images)
    n_sheets = math.ceil(len(photos) / _PER_SHEET) if options.contact_sheets else 0
    sheets = [f"contact_sheet_{page + 1:03}.png" for page in range(n_sheets)]
    if options.output:
        prepare_folder(options.output, [_TABLE], photos)
    if sheets:
        prepare_folder(options.contact_sheets, sheets, photos)

    # Only the table shows the groups, which take longer than the rest.
    check = check_faces if options.output else find_faults
    report = check(photos, n_jobs=-1, verbose=shows_progress())
    print(report)
    if options.output:
        write_table(report.to_frame().assign(photo=photos), options.output / _TABLE)
        say(f"Wrote '{options.output / _TABLE}'.")
    for page, name in enumerate(sheets, 1):
        sheet = ContactSheetDisplay.from_photos(photos, page=page, per_page=_PER_SHEET)
        write_plot(sheet, options.contact_sheets / name)
    if sheets:
        say(f"Wrote {count(n_sheets, 'contact sheet')} in '{options.contact_sheets}'.")
