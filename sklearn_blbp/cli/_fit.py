"""``sklearn-blbp fit``: train on every usable photo, and save the model."""

from argparse import Namespace

import numpy as np

from .._core.messages import count
from .._model.presets import make_blbp_pipeline
from .._saving.persistence import save_model
from .._study.held_out import fit_traits
from ._console import say
from ._output import check_outputs
from ._study import input_files, read_study, usable_photos


def run(options: Namespace) -> None:
    faces = read_study(options)
    check_outputs([options.output], input_files(options))
    study = usable_photos(faces, options, guess_people=False)
    n_photos, n_traits = study.ratings.shape
    say(f"Fitting the {options.preset} preset on {count(n_photos, 'photo')}.")
    model = make_blbp_pipeline(options.preset, n_jobs=-1)
    people = study.people if options.person else None
    fitted = fit_traits(model, study, np.arange(n_photos), [*range(n_traits)], people)
    save_model(fitted, options.output)
    say(f"Saved the model as '{options.output}'.")
