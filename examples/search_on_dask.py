"""
A search on Dask
================

Spread the fits over a cluster, through joblib's backend. This needs
``pip install "dask[distributed]"``. You can run this example on your own data.
"""

# %%
# This cluster is two processes on this machine. For a real cluster, give ``Client`` its
# scheduler's address. Each worker must see the photos under the same paths.
import sys

import joblib
from dask.distributed import Client, LocalCluster
from sklearn.model_selection import GridSearchCV, KFold

from sklearn_blbp import make_blbp_pipeline, pearson_scorer
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces

if __name__ == "__main__":
    if len(sys.argv) > 1:
        faces = load_rated_faces(*sys.argv[1:])
    else:
        faces = make_rated_faces(100, random_state=0)

    search = GridSearchCV(
        make_blbp_pipeline(),
        {"blockhistogramtransformer__n_blocks": range(1, 11)},
        scoring=pearson_scorer,
        cv=KFold(5, shuffle=True, random_state=0),
        n_jobs=-1,
    )
    cluster = LocalCluster(
        n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster), joblib.parallel_config("dask"):
        search.fit(faces.data, faces.target)
    print(search.best_params_)
