"""The tasks that bring the vocabulary up to date. They are mapped over shards or views."""

from newsbayes.steps.count import count
from newsbayes.steps.counted import count_plan
from newsbayes.steps.merge import merge
from newsbayes.steps.segment import segment
from newsbayes.tasks.step import Step

SEGMENT = Step("segment", segment, "{item.articles:,} articles")
COUNT = Step("count", count, "{item.rows.height:,} articles")
COUNT_SAMPLE = Step("count", count_plan, "the sample")
MERGE = Step("merge", merge, "{item.view.name}")
