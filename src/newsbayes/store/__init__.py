"""The workspace on disk: articles, labels, predictions and the cache."""
