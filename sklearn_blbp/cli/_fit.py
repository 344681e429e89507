"""``sklearn-blbp fit``: train on every usable photo, and save the model."""

from argparse import Namespace

from .._core.messages import count
from .._model.parts import fit_copy
from .._model.presets import make_blbp_pipeline
from .._saving.persistence import save_model
from ._console import say
from ._output import check_outputs
from ._study import input_files, read_study, usable_photos


def run(options: Namespace) -> None:
    faces = read_study(options)
    check_outputs([options.output], input_files(options))
    study = usable_photos(faces, options, guess_people=False)
    photos, ratings = study.photos.tolist(), study.ratings.squeeze(axis=1)
    say(f"Fitting the {options.preset} preset on {count(len(photos), 'photo')}.")
    model = make_blbp_pipeline(options.preset, n_jobs=-1)
    people = study.people if options.person else None
    save_model(fit_copy(model, photos, ratings, people), options.output)
    say(f"Saved the model as '{options.output}'.")
