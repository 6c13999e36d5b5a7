"""The promise on the real crawl, which holds subjects that the labels lack."""
