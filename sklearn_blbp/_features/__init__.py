"""From faces to blocks of numbers."""
