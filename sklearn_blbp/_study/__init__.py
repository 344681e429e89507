"""From rated photos to folds, held-out predictions and a report."""
