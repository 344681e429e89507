"""How well predictions and raters agree with the ratings."""
