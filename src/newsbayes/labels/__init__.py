"""Which label counts, and the reviews and audits that ask people for more."""
