"""Erasing articles from everything that newsbayes wrote."""
