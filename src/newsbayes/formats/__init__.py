"""The users' files: each kind to rows, and tables back to files."""

READER_VERSION = 3
"""Raised whenever a release gets other rows out of the same bytes."""
