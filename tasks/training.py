"""The tasks of a training run that need the whole candidate, and so stay in the flow's process."""

from newsbayes.models.registry import open_model, read_registry
from newsbayes.reports.error_report import Report
from newsbayes.results import GateResult
from newsbayes.settings import GateOptions, Settings
from newsbayes.tasks.step import step
from newsbayes.training.candidate import Candidate
from newsbayes.training.gate import run_gate
from newsbayes.training.housekeeping import tidy
from newsbayes.training.plan import Plan
from newsbayes.training.publishing import publish


@step("estimate", "estimate {plan.version}")
def estimate(plan: Plan, workers: int) -> Candidate:
    return Candidate(plan, workers=workers)


@step("gate", "compare with the live model")
def gate(candidate: Candidate, options: GateOptions) -> GateResult | None:
    workspace = candidate.plan.workspace
    if not read_registry(workspace).live:
        return None
    return run_gate(candidate, open_model(workspace), options)


@step("publish", "register {candidate.plan.version}")
def register(candidate: Candidate, report: Report, verdict: GateResult | None) -> None:
    publish(candidate, report.page, verdict.reasons if verdict else ())


@step("tidy", "compact and clear")
def tidy_up(plan: Plan, settings: Settings) -> None:
    tidy(plan, settings)
