"""Where rows come from and where the feed goes: files, databases and buckets."""
