"""The tasks that write pages."""

from newsbayes.steps.report import report
from newsbayes.tasks.step import Step

REPORT = Step("report", report)
