"""What can be made again from the stored articles: tokens and counts."""
