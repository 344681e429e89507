"""``sklearn-blbp fit``: train on every usable photo, and save the model."""

from argparse import Namespace

from .._core.messages import count
from .._model.presets import make_blbp_pipeline
from .._saving.persistence import save_model
from ._console import say
from ._output import check_outputs
from ._reading import read_ratings
from ._study import input_files, usable_faces


def run(options: Namespace) -> None:
    faces = read_ratings(options)
    check_outputs([options.output], input_files(options))
    faces = usable_faces(faces)
    say(f"Fitting the {options.preset} preset on {count(len(faces.data), 'photo')}.")
    model = make_blbp_pipeline(options.preset, n_jobs=-1)
    save_model(model.fit(faces.data, faces.target), options.output)
    say(f"Saved the model as '{options.output}'.")
