"""Users' files and streams of records to rows."""

READER_VERSION = 3
"""Raised whenever a release gets other rows out of the same bytes."""
