"""Collect ratings on a local web page. This needs the extra ``rate``."""
