"""Learning from unlabelled articles and from keywords."""
