"""Run the paper's Table 1 and Figure 8 on two public sets."""

import numpy as np
import pandas as pd
from _timing import data_folder

from sklearn_blbp.baselines import reproduce_paper
from sklearn_blbp.datasets import load_london, load_scut_fbp5500

if __name__ == "__main__":
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    london = load_london(data_folder() / "london")
    rows = np.random.default_rng(0).choice(
        np.flatnonzero(scut.frame["group"] == "AF"), 400, replace=False
    )
    curves = {}
    for name, photos, ratings in (
        ("SCUT, 400 AF", scut.data[rows], scut.target[rows]),
        ("London", london.data, london.target),
    ):
        result = reproduce_paper(photos, ratings, n_jobs=-1)
        print(f"\n{name}\n{result.table.round(3).to_string()}", flush=True)
        curves[name] = result.search.cv_results_["mean_test_score"]
    print("\nr by blocks per side")
    print(pd.DataFrame(curves, range(1, 11)).T.round(3).to_string())
