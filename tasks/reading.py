"""The task that reads the user's sources into the store."""

from newsbayes.intake.ingest import ingest
from newsbayes.tasks.step import Step

INGEST = Step("ingest", ingest)
