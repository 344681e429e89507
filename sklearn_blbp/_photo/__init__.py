"""From a file, an array or a PIL image to upright RGB pixels."""
