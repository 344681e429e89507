"""Bring the steps that find faces from format 1 up to date."""

from sklearn.base import BaseEstimator


def migrate_faces(step: BaseEstimator) -> None:
    """Upgrade one step in place."""
