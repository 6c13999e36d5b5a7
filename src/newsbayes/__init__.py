"""Chinese news classification."""
