"""
Choosing matched stimuli from norms
===================================

An experiment needs 20 faces that are high on one trait and 20 that are low, and the two
sets should not differ in other ways. We estimate :ref:`norms <norms>` from four ratings
a photo, and let ``scipy.optimize.milp`` choose the sets.
"""

# %%
# The photos, the traits and the raters are synthetic. As in real ratings, the traits
# are correlated: here, faces that look trustworthy also look happy.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

import sklearn_blbp as blbp

faces = blbp.datasets.make_rated_faces(160, random_state=0)
random = np.random.default_rng(0)
visible = (faces.target - faces.target.mean()) / faces.target.std()
links = pd.Series({"trustworthy": 0.9, "attractive": 0.5, "age": -0.4, "happy": 0.8})
own = random.normal(size=(160, 4)) * np.sqrt(1 - links.to_numpy() ** 2)
truth = pd.DataFrame(50 + 15 * (np.outer(visible, links) + own), columns=links.index)

leniency = random.normal(0, 8, (1, 16, 1))
scores = random.normal(truth.to_numpy()[:, np.newaxis] + leniency, 15).clip(0, 100)
scores[random.random((160, 16)).argsort() >= 4] = np.nan  # Four of 16 raters a photo.

study = {"data": faces.data, "target": truth, "rater_scores": scores}
norms = blbp.estimate_norms(study, n_jobs=-1)
print(norms)
blbp.plots.NormsDisplay.from_norms(norms.table.query("trait == 'trustworthy'"))
plt.show()

# %%
# Each photo has two variables, which are 1 if it is in the high set or in the low set.
# The difference between the sets' means is linear in them. We make it as large as we
# can for trustworthiness, and keep it within one point for attractiveness and age.
score = norms.table.pivot(index="path", columns="trait", values="score")
score = score.loc[norms.table.path.unique(), links.index]
difference = pd.concat([score, -score]) / 20
constraints = [
    LinearConstraint(np.kron(np.eye(2), np.ones(160)), 20, 20),  # 20 in each set.
    LinearConstraint(np.tile(np.eye(160), 2), 0, 1),  # No photo is in both.
    LinearConstraint(difference[["attractive", "age"]].T, -1, 1),
]
best = milp(
    -difference.trustworthy, constraints=constraints, integrality=1, bounds=(0, 1)
)
high, low = best.x.reshape(2, -1) > 0.5

# %%
# Check the balance on every trait, and not only on those that were controlled. These
# sets differ in happiness too, so an effect of trustworthiness could be one of
# happiness. Because the raters are synthetic, we can also see the true differences: the
# match is only as good as the norms.
balance = pd.DataFrame(
    {
        "In the norms": score[high].mean() - score[low].mean(),
        "True": truth[high].mean() - truth[low].mean(),
    }
)
print(balance.round(1))
roles = ["varied", "matched", "matched", "not controlled"]
balance.index = [f"{t}\n({role})" for t, role in zip(links.index, roles, strict=True)]
balance.plot.bar(rot=0, ylabel="High set minus low set", xlabel="")
plt.show()
