"""The tasks of a study, and of a trial of settings."""

from newsbayes.tasks.study.compare import compare
from newsbayes.tasks.study.plan import plan
from newsbayes.tasks.study.predict import predict
from newsbayes.tasks.study.read_files import read_files
from newsbayes.tasks.study.report import report
from newsbayes.tasks.study.split import split
from newsbayes.tasks.study.try_settings import try_settings

__all__ = ["compare", "plan", "predict", "read_files", "report", "split", "try_settings"]
