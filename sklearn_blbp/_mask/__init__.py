"""From landmarks to an aligned, masked face and its regions."""
