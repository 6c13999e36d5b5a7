"""Estimators, calibration, the model file format and the registry."""
