"""From stored articles to a candidate model."""
