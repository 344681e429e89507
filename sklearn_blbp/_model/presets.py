"""Ready-made pipelines."""

from typing import Any

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

from .._core.validation import check_choice
from .._features.block_pca import BlockPCATransformer
from .._features.embedding import BlockEmbeddingTransformer
from .._features.histogram import BlockHistogramTransformer
from .._features.lbp import LBPRotTransformer
from .._features.network_files import DEFAULT_NETWORK
from .._features.shape import FaceShapeTransformer
from .._mask.face_mask import FaceMaskTransformer
from .._mask.region import FaceRegionTransformer
from .._metrics.pearson import pearson_scorer
from .._score.kernel_ridge import KernelRidgeCV
from .._score.nearest import BlockNearestScoreRegressor

PRESETS = ("paper", "accurate", "deep")


def make_blbp_pipeline(
    preset: str = "paper", n_jobs: int | None = None, *, network: Any = DEFAULT_NETWORK
) -> Pipeline:
    """Build an unfitted pipeline from photos to ratings.

    Parameters
    ----------
    preset : {"paper", "accurate", "deep"}, default="paper"
        "paper" is the four estimators with their defaults. "accurate" joins blocked
        LBP of the head, face, eyes and mouth with the face's shape, and learns from
        them by kernel ridge regression. Only the head view sees the hair and much
        background: ``set_params(featureunion__head="drop")`` leaves it out. "deep" adds
        two views from a pretrained network, and needs the extra ``deep``.
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.
    network : str or path, default="google/siglip2-base-patch16-224"
        For "deep", the ``model`` of :class:`BlockEmbeddingTransformer`.

    Returns
    -------
    pipeline : Pipeline

    Examples
    --------
    >>> list(make_blbp_pipeline("accurate").named_steps)
    ['facemasktransformer', 'featureunion', 'kernelridgecv']
    """
    check_choice("preset", preset, PRESETS)
    if preset == "paper":
        return make_pipeline(
            FaceMaskTransformer(n_jobs=n_jobs),
            LBPRotTransformer(),
            BlockHistogramTransformer(),
            BlockNearestScoreRegressor(),
        )
    views = [
        ("head", _texture_view("head", radius=2)),
        ("face", _texture_view("face", radius=2)),
        ("eyes", _texture_view("eyes", radius=1)),
        ("mouth", _texture_view("mouth", radius=1)),
        # The largest components of shape are the head's pose, so they are evened out.
        ("shape", BlockPCATransformer(FaceShapeTransformer(), whiten=0.5)),
    ]
    weights, regressor = {"shape": 0.7}, KernelRidgeCV()
    if preset == "deep":
        # The grid comes first, as its pass through the network gives the summary too.
        for name, options in (
            ("blocks", {"mirror": True}),
            ("pooled", {"pooled": True}),
        ):
            embedding = BlockEmbeddingTransformer(network).set_params(**options)
            views.append((name, BlockPCATransformer(embedding, n_components=None)))
        weights |= {"blocks": 2.5, "pooled": 2.1}
        regressor = KernelRidgeCV(gamma=0.15)
    return make_pipeline(
        FaceMaskTransformer(n_jobs=n_jobs, margin=0.25),
        FeatureUnion(views, transformer_weights=weights),
        regressor,
    )


def make_block_count_search(cv: Any, n_jobs: int | None) -> GridSearchCV:
    """Build the search of the paper's Figure 8, from 1×1 to 10×10 blocks."""
    return GridSearchCV(
        make_blbp_pipeline("paper", n_jobs),
        {"blockhistogramtransformer__n_blocks": list(range(1, 11))},
        scoring=pearson_scorer,
        cv=cv,
        error_score="raise",
    )


def _texture_view(region: str, radius: int) -> BlockPCATransformer:
    codes = LBPRotTransformer(8, radius, method="uniform", colour=True, weighted=True)
    blocks = BlockHistogramTransformer(10, overlap=True, mirror=True, normalise=True)
    steps = {"region": FaceRegionTransformer(region), "codes": codes, "blocks": blocks}
    return BlockPCATransformer(Pipeline(list(steps.items())))
