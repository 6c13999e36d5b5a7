"""The tasks of a study, and of a trial of settings."""

from newsbayes.study.comparison import compare_classifiers
from newsbayes.study.remedy import predict_unseen
from newsbayes.study.stages import split_sample, try_settings
from newsbayes.tasks.step import Step
from newsbayes.training.report import report_study

SPLIT = Step("count", split_sample, "the sample")
TRY = Step("try", try_settings, "settings on the validation folds")
COMPARE = Step("compare", compare_classifiers, "classifiers on the final fold")
REPORT_STUDY = Step("report", report_study)
PREDICT = Step("estimate", predict_unseen, "{plan.version}")
