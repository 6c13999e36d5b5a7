"""The parameter study: the paper's experiments, and a comparison of classifiers."""
