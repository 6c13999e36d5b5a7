"""Metrics, error analysis, the gate and drift."""
