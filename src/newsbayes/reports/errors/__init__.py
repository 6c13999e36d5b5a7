"""The error report of a training or an evaluation."""
