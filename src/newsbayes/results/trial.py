"""What `try` returns."""

from typing import Literal

from newsbayes.formats.records.notices import Notice
from newsbayes.results import Result
from newsbayes.results.ingest import FileFault


class Gain(Result):
    """A score before and after. `low` and `high` are the change's paired 95% interval."""

    before: float
    after: float
    low: float
    high: float


class TrialResult(Result):
    state: Literal["Gain", "No clear gain", "Loss"]
    """By macro F1, as the gate judges."""
    articles: int
    accuracy: Gain
    macro_f1: Gain
    relabelled: int
    """Articles that have another label, or none, under the new settings."""
    model_version: str | None = None
    """The model whose settings the snippet was laid over."""
    settings: str | None = None
    """The file for `train --settings`: the snippet, with that model's own settings."""
    files_failed: tuple[FileFault, ...] = ()
    notices: tuple[Notice, ...] = ()
