"""What runs beside the desk: its index is kept current, and its answers are delivered."""
