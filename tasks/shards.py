"""The tasks that bring the vocabulary up to date. They are mapped over shards or views."""

from newsbayes.steps.count import count
from newsbayes.steps.merge import merge
from newsbayes.steps.segment import segment
from newsbayes.tasks.step import Step

SEGMENT = Step("segment", segment, "{item.articles:,} articles")
COUNT = Step("count", count, "{item.labels.height:,} articles")
MERGE = Step("merge", merge, "{item.view.name}")
