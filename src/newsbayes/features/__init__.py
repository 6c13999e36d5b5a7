"""Terms: finding, counting, selecting and weighting them."""
