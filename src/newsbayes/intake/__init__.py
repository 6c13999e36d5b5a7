"""The steps that bring rows into the workspace."""
