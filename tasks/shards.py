"""The tasks that bring the vocabulary up to date. They are mapped over shards or views."""

from newsbayes.tasks.step import Step
from newsbayes.training.counting.count import count
from newsbayes.training.counting.counted import count_plan
from newsbayes.training.counting.merge import merge
from newsbayes.workspace.cache.segment import segment

SEGMENT = Step("segment", segment, "{item.articles:,} articles")
COUNT = Step("count", count, "{item.rows.height:,} articles")
COUNT_SAMPLE = Step("count", count_plan, "the sample")
MERGE = Step("merge", merge, "{item.view.name}")
