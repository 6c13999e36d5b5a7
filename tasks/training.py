"""The tasks that need the whole candidate, and so stay in the flow's process."""

from newsbayes.steps.estimate import estimate
from newsbayes.steps.gate import gate
from newsbayes.steps.publish import publish
from newsbayes.steps.tidy import tidy
from newsbayes.tasks.step import Step

ESTIMATE = Step("estimate", estimate, "{plan.version}")
GATE = Step("gate", gate)
PUBLISH = Step("publish", publish, "{candidate.plan.version}")
TIDY = Step("tidy", tidy)
