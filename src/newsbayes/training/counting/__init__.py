"""The steps that keep the counts of terms up to date with the labels."""
