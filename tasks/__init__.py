"""Thin Prefect tasks: paths in, small summaries out."""
