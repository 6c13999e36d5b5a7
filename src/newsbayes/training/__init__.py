"""The steps of a night, from the plan to the published model."""
