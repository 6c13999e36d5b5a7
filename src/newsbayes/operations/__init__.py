"""Looking after a workspace: problems, alerts, checks and retention."""
