"""Whole pipelines: the presets, and what a fitted one can tell."""
