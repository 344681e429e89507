"""Wording that the errors of the ratings reader share."""

from collections.abc import Iterable


def some_of(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items and count the rest: ``'a', 'b' and 7 more``."""
    texts = [str(item) for item in items]
    shown = ", ".join(f"'{text[:200]}'" for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"
