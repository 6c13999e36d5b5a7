"""Users' files to article rows, and tables back to files."""
