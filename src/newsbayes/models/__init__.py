"""Scorers and calibration, the one `fit`, and a model with its files."""
