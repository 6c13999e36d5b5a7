"""The scorers of each recipe, and how their scores are combined and calibrated."""
