"""Ready-made pipelines."""

from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

from ._block_pca import BlockPCATransformer
from ._face_mask import FaceMaskTransformer
from ._histogram import BlockHistogramTransformer
from ._kernel_ridge import KernelRidgeCV
from ._lbp import LBPRotTransformer
from ._nearest import BlockNearestScoreRegressor
from ._region import FaceRegionTransformer
from ._shape import FaceShapeTransformer
from ._validation import check_choice


def make_blbp_pipeline(preset: str = "paper", n_jobs: int | None = None) -> Pipeline:
    """Build an unfitted pipeline from photos to ratings.

    Parameters
    ----------
    preset : {"paper", "accurate"}, default="paper"
        "paper" is the four estimators with their defaults. "accurate" joins blocked
        LBP of the head, the eyes and the mouth with the face's shape, and learns
        from them by kernel ridge regression.
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.

    Returns
    -------
    pipeline : Pipeline

    Examples
    --------
    >>> list(make_blbp_pipeline("accurate").named_steps)
    ['facemasktransformer', 'featureunion', 'kernelridgecv']
    """
    check_choice("preset", preset, ("paper", "accurate"))
    if preset == "paper":
        return make_pipeline(
            FaceMaskTransformer(n_jobs=n_jobs),
            LBPRotTransformer(),
            BlockHistogramTransformer(),
            BlockNearestScoreRegressor(),
        )
    views = [(region, _texture_view(region)) for region in ("head", "eyes", "mouth")]
    views.append(("shape", BlockPCATransformer(FaceShapeTransformer())))
    return make_pipeline(
        FaceMaskTransformer(n_jobs=n_jobs, margin=0.25),
        FeatureUnion(views),
        KernelRidgeCV(),
    )


def _texture_view(region: str) -> BlockPCATransformer:
    codes = LBPRotTransformer(method="uniform", colour=True, weighted=True)
    blocks = BlockHistogramTransformer(10, overlap=True, mirror=True, normalise=True)
    steps = [
        ("region", FaceRegionTransformer(region)),
        ("codes", codes),
        ("blocks", blocks),
    ]
    return BlockPCATransformer(Pipeline(steps))
