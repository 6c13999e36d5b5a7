"""The tasks that label stored articles with the live model, and hand the classes back."""

from newsbayes.scoring.feed import deliver
from newsbayes.scoring.score import score, score_again
from newsbayes.tasks.step import Step

SCORE = Step("score", score, "{item.ids.height:,} articles")
SCORE_AGAIN = Step("score", score_again, "{item.ids.height:,} articles again")
FEED = Step("feed", deliver)
