"""Settings of the manual."""

import doctest

import sklearn_blbp

project = "sklearn-blbp"
author = "The sklearn-blbp developers"
copyright = f"2027, {author}"
release = sklearn_blbp.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.doctest",
    "sphinx.ext.extlinks",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
extlinks = {"doi": ("https://doi.org/%s", "doi:%s")}

autodoc_typehints = "none"
numpydoc_show_class_members = False
doctest_default_flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
doctest_global_setup = """
from pathlib import Path
import numpy as np
from sklearn_blbp import *
from sklearn_blbp.baselines import *
from sklearn_blbp.datasets import *
from sklearn_blbp.plots import *
"""
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_sourcelink = False
html_sidebars = {"changelog": [], "contributing": []}
