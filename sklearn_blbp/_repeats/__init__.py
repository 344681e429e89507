"""Find the photos that repeat one another, so that no model is tested on what it saw.

There are three kinds of repeat, and each needs a different view of the photo:

- ``copies`` compares whole photos, and needs no face.
- ``crops`` compares aligned faces pixel by pixel, within a set or with those that a
  model was fitted on.
- ``look_alikes`` compares features, to find other photos of the same person.

``people`` joins crops and look-alikes into one label for each photo, and
``check_faces`` adds the copies. A study finds these labels once, and passes them down
to its folds, searches and regressors.
"""
