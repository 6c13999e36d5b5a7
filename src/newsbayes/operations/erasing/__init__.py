"""`erase`: chosen articles leave everything that newsbayes wrote."""
