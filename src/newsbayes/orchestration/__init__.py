"""What the flows share of Prefect: the task runner, a run's ending, and what runs leave."""
