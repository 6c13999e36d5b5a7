"""Running unattended: the schedules, and the Prefect server that keeps them."""
