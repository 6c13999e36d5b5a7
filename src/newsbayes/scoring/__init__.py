"""Labelling stored articles and given files, and the review queue."""
