"""From a table of ratings, as people save it, to scores for named photos."""
