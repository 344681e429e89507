"""Plots of faces, of what a model sees in them, and of how well it predicts."""

from ._average_face import AverageFaceDisplay
from ._block_count import BlockCountDisplay
from ._block_score import BlockScoreDisplay
from ._contact_sheet import ContactSheetDisplay
from ._contribution import ContributionDisplay
from ._norms import NormsDisplay
from ._rating import RatingDisplay
from ._stages import StagesDisplay

__all__ = [
    "AverageFaceDisplay",
    "BlockCountDisplay",
    "BlockScoreDisplay",
    "ContactSheetDisplay",
    "ContributionDisplay",
    "NormsDisplay",
    "RatingDisplay",
    "StagesDisplay",
]
