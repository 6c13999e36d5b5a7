"""The workspace on disk: its database, its Parquet tables and its caches."""
