"""Normalising, segmenting and tagging."""
