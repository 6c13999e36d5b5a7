"""The steps that flows run, each a `Step`: a plain function and the name of its Prefect task."""
