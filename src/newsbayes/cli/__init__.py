"""The command line. It sits on top and calls the flows."""
