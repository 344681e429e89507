"""Each photo's score and its uncertainty, from few ratings."""
