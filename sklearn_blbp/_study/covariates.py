"""The baseline that predicts the ratings from columns such as sex and age alone."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

BASELINE = "covariates"  # The baseline's name among a study's models.


def typed_covariates(table: pd.DataFrame) -> pd.DataFrame:
    """Make each column floats if it holds only numbers, and text otherwise."""

    def typed(column: pd.Series) -> pd.Series:
        numbers = pd.to_numeric(column, errors="coerce").astype(float)
        if numbers.count() == column.count():
            return numbers
        return column.astype(object).fillna("").astype(str)

    return table.rename(columns=str).apply(typed)


def make_baseline(covariates: pd.DataFrame) -> Pipeline:
    """Build a linear model of the numbers, with one term for each level of the text."""
    numbers: Any = covariates.select_dtypes(float).columns
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(encoder, RidgeCV(np.logspace(-2, 3, 11)))
