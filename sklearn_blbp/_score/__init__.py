"""From features to ratings: the two regressors."""
