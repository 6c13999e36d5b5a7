"""What every format is read into, and how its cells become a row."""
