"""The tasks that label articles with the live model."""

from newsbayes.steps.label import label, read_given
from newsbayes.steps.score import score
from newsbayes.tasks.step import Step

READ = Step("read", read_given)
SCORE = Step("score", score, "{item.ids.height:,} articles")
LABEL = Step("score", label, "part {item.number}: {item.texts.height:,} rows")
