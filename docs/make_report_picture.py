"""Draw ``report.png``, the README's picture of a report on synthetic ratings.

This needs the extra ``test``, and ``chromium`` on the path.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from sklearn_blbp import evaluate_study
from sklearn_blbp.datasets import make_rated_faces

N_PHOTOS, N_RATERS = 120, 6

faces, random = make_rated_faces(N_PHOTOS, random_state=0), np.random.default_rng(0)
# Part of each photo's score cannot be seen in it, and each rater adds noise.
truth = 1 + faces.target + random.normal(0, 0.5, N_PHOTOS)
noise = random.normal(0, 0.4, N_RATERS) + random.normal(0, 1.2, (N_PHOTOS, N_RATERS))
scores = np.rint(truth[:, np.newaxis] + noise).clip(1, 7)
result = evaluate_study(
    faces.data,
    pd.Series(scores.mean(axis=1), name="clear skin"),
    rater_scores=scores,
    models=["paper", "accurate"],
    person=np.arange(N_PHOTOS),
    n_jobs=-1,
)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 900, "height": 1230})
    page.set_content(result.to_html(title="A study of synthetic photos and ratings"))
    page.screenshot(path=Path(__file__).with_name("report.png"))
