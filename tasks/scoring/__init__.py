"""The tasks that label articles with the live model."""

from newsbayes.tasks.scoring.drift import drift
from newsbayes.tasks.scoring.feed import feed
from newsbayes.tasks.scoring.groups import groups
from newsbayes.tasks.scoring.plan import plan
from newsbayes.tasks.scoring.prune import prune
from newsbayes.tasks.scoring.score import score
from newsbayes.tasks.scoring.score_again import score_again
from newsbayes.tasks.scoring.stories import stories

__all__ = ["drift", "feed", "groups", "plan", "prune", "score", "score_again", "stories"]
