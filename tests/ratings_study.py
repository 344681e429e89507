"""A folder of empty photos and a table beside it, for the ratings tests."""

from pathlib import Path

import openpyxl

from sklearn_blbp.datasets import load_rated_faces


class Study:
    def __init__(self, root, *photos):
        self.folder = Path(root) / "photos"
        self.table = Path(root) / "ratings.csv"
        for name in photos or ("ana.jpg", "ben.jpg", "kim.jpg"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).touch()

    def load(self, text, encoding="utf-8", **options):
        self.table.write_bytes(text.encode(encoding))
        return load_rated_faces(self.folder, self.table, **options)

    def load_workbook(self, book, **options):
        path = self.table.with_suffix(".xlsx")
        book.save(path)
        return load_rated_faces(self.folder, path, **options)

    def scores(self, faces):
        """Map each photo's path within the folder to its target."""
        names = [Path(path).relative_to(self.folder).as_posix() for path in faces.data]
        return dict(zip(names, faces.target, strict=True))

    def read(self, text, **options):
        return self.scores(self.load(text, **options))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book
