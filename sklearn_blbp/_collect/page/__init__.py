"""The HTML, CSS and JavaScript of the rating page."""
