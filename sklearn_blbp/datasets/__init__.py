"""Load photos of faces together with their ratings."""

from ._public_sets import load_london, load_scut_fbp5500
from ._rated_faces import load_rated_faces
from ._synthetic import make_rated_faces

__all__ = ["load_london", "load_rated_faces", "load_scut_fbp5500", "make_rated_faces"]
