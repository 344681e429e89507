"""From a photo to the points of its face."""
