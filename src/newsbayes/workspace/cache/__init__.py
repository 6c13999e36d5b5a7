"""What can be made again from the store: tokens, counts, vectors and indexes."""
