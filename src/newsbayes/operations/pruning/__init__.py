"""`retention.article_days`: old unlabelled articles leave the workspace."""
