"""The database and the Parquet tables: rows, articles, labels and their batches."""
