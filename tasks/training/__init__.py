"""The tasks that make a model."""

from newsbayes.tasks.training.count import count
from newsbayes.tasks.training.count_sample import count_sample
from newsbayes.tasks.training.embed import embed
from newsbayes.tasks.training.estimate import estimate
from newsbayes.tasks.training.gate import gate
from newsbayes.tasks.training.group import group
from newsbayes.tasks.training.ingest import ingest
from newsbayes.tasks.training.merge import merge
from newsbayes.tasks.training.plan import plan
from newsbayes.tasks.training.publish import publish
from newsbayes.tasks.training.rebuild import rebuild
from newsbayes.tasks.training.record import record
from newsbayes.tasks.training.report import report
from newsbayes.tasks.training.segment import segment
from newsbayes.tasks.training.tidy import tidy

__all__ = [
    "count",
    "count_sample",
    "embed",
    "estimate",
    "gate",
    "group",
    "ingest",
    "merge",
    "plan",
    "publish",
    "rebuild",
    "record",
    "report",
    "segment",
    "tidy",
]
