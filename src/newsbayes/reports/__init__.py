"""HTML, Markdown and charts, rendered from results."""
