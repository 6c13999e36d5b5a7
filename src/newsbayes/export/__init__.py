"""Tables to files, databases and buckets."""
