"""The tasks that need the whole candidate, and so stay in the flow's process."""

from newsbayes.operations.tidy import tidy
from newsbayes.tasks.step import Step
from newsbayes.training.estimate import estimate
from newsbayes.training.gate import gate
from newsbayes.training.publish import publish

ESTIMATE = Step("estimate", estimate, "{plan.version}")
GATE = Step("gate", gate)
PUBLISH = Step("publish", publish, "{candidate.plan.version}")
TIDY = Step("tidy", tidy)
