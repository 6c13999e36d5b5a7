"""The tasks that write pages."""

from newsbayes.tasks.step import Step
from newsbayes.training.report import report

REPORT = Step("report", report)
