from . import datasets as datasets
from ._block_pca import BlockPCATransformer as BlockPCATransformer
from ._cache import cache_info as cache_info
from ._cache import clear_cache as clear_cache
from ._cache import set_cache_budget as set_cache_budget
from ._explanation import Explanation as Explanation
from ._explanation import explain_rating as explain_rating
from ._face_mask import FaceMaskTransformer as FaceMaskTransformer
from ._face_mask import NoFaceError as NoFaceError
from ._histogram import BlockHistogramTransformer as BlockHistogramTransformer
from ._kernel_ridge import KernelRidgeCV as KernelRidgeCV
from ._landmark_files import read_landmarks as read_landmarks
from ._lbp import LBPRotTransformer as LBPRotTransformer
from ._nearest import BlockMatches as BlockMatches
from ._nearest import BlockNearestScoreRegressor as BlockNearestScoreRegressor
from ._pearson import pearson_r as pearson_r
from ._pearson import pearson_scorer as pearson_scorer
from ._photo import UnreadablePhotoError as UnreadablePhotoError
from ._presets import make_blbp_pipeline as make_blbp_pipeline
from ._records import CodeMap as CodeMap
from ._records import Face as Face
from ._region import FaceRegionTransformer as FaceRegionTransformer
from ._shape import FaceShapeTransformer as FaceShapeTransformer

__version__: str
