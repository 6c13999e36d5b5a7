"""Metrics, error analysis and drift."""
