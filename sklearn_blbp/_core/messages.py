"""Wording that messages share."""

from collections.abc import Iterable


def some_of(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items and count the rest: ``'a', 'b' and 7 more``."""
    texts = [str(item) for item in items]
    shown = ", ".join(f"'{text[:200]}'" for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"


def count(number: int, noun: str) -> str:
    """Write ``1 photo`` or ``1,200 photos``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
