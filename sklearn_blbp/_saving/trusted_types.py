"""What a model file may name, beyond what skops trusts by itself.

A file can call any of these with arguments of its choice. So none may run text as
code (SciPy's distributions do), touch a file or start a process.
"""

# Files know these as ``sklearn_blbp.<name>``, wherever they are defined.
OWN_NAMES = (
    "BlockEmbeddingTransformer",
    "BlockHistogramTransformer",
    "BlockNearestScoreRegressor",
    "BlockPCATransformer",
    "FaceMaskTransformer",
    "FaceRegionTransformer",
    "FaceShapeTransformer",
    "GaborTransformer",
    "KernelRidgeCV",
    "LBPRotTransformer",
    "pearson_r",
)

_NAMES_BY_MODULE = {
    "builtins": "range",
    "numpy": "dtype",
    "sklearn_blbp": " ".join(OWN_NAMES),
    # The parts of a search.
    "sklearn.metrics._regression": """
        explained_variance_score max_error mean_absolute_error mean_squared_error
        median_absolute_error r2_score root_mean_squared_error""",
    "sklearn.metrics._scorer": "_MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": """
        GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit
        RepeatedKFold ShuffleSplit _CVIterableWrapper""",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    # The parts of the usual regressors and selectors.
    "sklearn._loss.link": "IdentityLink Interval",
    "sklearn._loss.loss": "AbsoluteError HalfSquaredError",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._univariate_selection": "f_regression r_regression",
    "sklearn.gaussian_process.kernels": """
        ConstantKernel DotProduct Matern Product RationalQuadratic RBF Sum
        WhiteKernel""",
    "sklearn.metrics._dist_metrics": "EuclideanDistance64 ManhattanDistance64",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
}

TRUSTED_TYPES = [
    f"{module}.{name}"
    for module, names in _NAMES_BY_MODULE.items()
    for name in names.split()
]
