"""Decide whether a candidate may replace the live model, and which files to suspect if not."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from newsbayes.errors import UserError
from newsbayes.evaluation import gate as rules
from newsbayes.evaluation.gate import Comparison, Harm
from newsbayes.evaluation.suspects import by_source, likeliest
from newsbayes.i18n import _
from newsbayes.labels.withdrawal import named_batches
from newsbayes.reports.gate_reasons import reason
from newsbayes.results.train import GateResult, Reference, Suspect
from newsbayes.settings import Settings
from newsbayes.settings.training import GateOptions
from newsbayes.text.class_names import respell
from newsbayes.training.compare import agreement, compare
from newsbayes.training.estimate import Candidate
from newsbayes.training.plan import Plan
from newsbayes.training.rollbacks import repeated_version
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import Registry, read_registry
from newsbayes.workspace.store import tables

_SUSPECTS = 5  # listed even when no harm is traced to them
_REASONS_A_RULE = 5


@dataclass(frozen=True)
class Verdict:
    result: GateResult | None
    """None for a workspace's first model, and for a lost one that is made again."""
    reference: Reference | None = None
    """From the next night on, if the candidate goes live. None makes it the candidate."""


def gate(candidate: Candidate, options: GateOptions) -> Verdict:
    """It passes a candidate only when it has compared it and found no harm."""
    registry = read_registry(candidate.plan.workspace)
    if candidate.plan.version in registry.set_aside:  # it was damaged, and is made again
        why = _("This model was rolled back, so no night puts it live again.")
        return Verdict(GateResult(live_version=registry.live or "", articles=0, reasons=(why,)))
    if not registry.live or not (standing := registry.reference_or_live()):
        return Verdict(_uncompared(candidate.plan, registry))
    live = compare(candidate, registry.live)
    reference = live if standing.version == live.version else compare(candidate, standing.version)
    # A withdrawal gives up what those labels taught. Then a clean reference judges alone.
    is_excused = live.is_stale and not reference.is_stale and reference.is_enough
    if live.is_stale:
        standing = Reference(version=standing.version)
    names = respell(standing.best, candidate.model.classes)
    best = {names[name] or name: gain for name, gain in standing.best.items()}
    standing = Reference(version=standing.version, best=best)

    harms = [*rules.takeover(live)]
    if candidate.plan.version not in registry.history:  # going back to it undoes a later class
        harms += rules.lost_classes(live)
        harms += [] if harms or reference is live else rules.lost_classes(reference)
    harms += rules.too_few(live)
    if live.known.is_empty():
        harms += rules.unlike(live, agreement(candidate, live.version))
    falls = [] if is_excused else rules.falls(live, options)
    falls = falls or rules.slow_falls(reference, standing.best, options)
    harms += falls
    for name in (str(fall.facts["name"]) for fall in falls if fall.facts["name"]):
        harms += rules.causes(live if name in reference.new_classes else reference, name)
    harms += rules.unrelated_labels(live)

    result = _result(live, reference, harms)
    if not harms and (repeated := repeated_version(candidate.plan, registry, live.version)):
        why = _(
            "It has the settings and the labels of {version}, which was rolled back. If a file "
            "was to blame, withdraw it."
        ).format(version=repeated)
        result = result.model_copy(update={"reasons": (why,), "may_be_meant": True})
    return Verdict(result, _next_reference(candidate, reference, standing, options))


def lost_plan(workspace: Workspace, settings: Settings) -> Plan | None:
    """The plan that makes a lost live model again, so that candidates have one to meet.

    It leaves out what was read after that model. If that gives another model, there is none.
    """
    registry, manifest = read_registry(workspace), workspace.manifest()
    if registry.live or not (lost := registry.lost):
        return None
    is_later = pl.col("ingested_at").min().over("file_id") > lost.created_at
    later = tables.ledger(workspace, manifest).filter(is_later).collect()["file_id"]
    then = manifest.model_copy(update={"withdrawn": (*manifest.withdrawn, *later)})
    with suppress(UserError):
        if (plan := Plan.of(workspace, then, settings)).version == lost.version:
            return plan
    return None


def _uncompared(plan: Plan, registry: Registry) -> GateResult | None:
    """Without a live model, only the first passes, and the lost one. Earlier blame stands."""
    if not (lost := registry.lost) or lost.version == plan.version:
        return None
    why = _("The live model {version} was damaged, so there is no model to compare with.")
    held = registry.versions[-1] if registry.versions else None
    earlier = held.gate if held and held.held_back else None
    blamed = tuple(
        name
        for name in (earlier.to_withdraw if earlier else ())
        if name not in plan.manifest.withdrawn
        and (
            name.startswith(tables.EDITOR)
            or not named_batches(plan.workspace, [name])["withdrawn"].all()
        )
    )
    return GateResult(
        live_version=lost.version,
        articles=0,
        reasons=(why.format(version=lost.version),),
        suspects=earlier.suspects if earlier and blamed else (),
        to_withdraw=blamed,
        may_be_meant=not blamed,
    )


def _result(live: Comparison, reference: Comparison, harms: Sequence[Harm]) -> GateResult:
    blamed = list(dict.fromkeys(name for harm in harms for name in harm.withdraw_as))
    may_be_meant = not blamed and any(h.rule in ("rare", "lost_to_withdrawal") for h in harms)
    if harms and not blamed and not may_be_meant:
        blamed = likeliest(live.sources, live.accuracy)["withdraw_as"].to_list()
    macro_f1 = live.overall.get(None)
    rule_names = [harm.rule for harm in harms]
    shown = [h for i, h in enumerate(harms) if rule_names[:i].count(h.rule) < _REASONS_A_RULE]
    return GateResult(
        live_version=live.version,
        articles=live.rows["article_id"].n_unique(),
        live_macro_f1=macro_f1.before if macro_f1 else None,
        candidate_macro_f1=macro_f1.after if macro_f1 else None,
        live_error_rate=1 - live.accuracy if macro_f1 else None,
        new_classes=live.new_classes,
        reasons=tuple(map(reason, shown)),
        suspects=_suspects(live, reference, blamed),
        reference_version=reference.version,
        to_withdraw=tuple(blamed),
        may_be_meant=may_be_meant or (bool(harms) and not blamed and live.is_stale),
    )


def _suspects(live: Comparison, reference: Comparison, blamed: list[str]) -> tuple[Suspect, ...]:
    """The sources that the harm is traced to, then those that disagree most with the live model."""
    others = live.sources.filter(~pl.col("is_review"), pl.col("disagreement") > 0)
    # A label that is blank, or names a class that the live model lacks, is never its prediction.
    strays = [
        by_source(
            rows.drop_nulls("source").with_columns(
                label=pl.lit("label"), before=pl.lit(""), after=pl.lit(""), kind=pl.lit("source")
            ),
            live.accuracy,
        )
        for rows in (live.lost, reference.lost, live.new_class_rows)
        if rows.height
    ]
    traced = pl.concat([*strays, live.sources, reference.sources])
    traced = pl.DataFrame({"withdraw_as": blamed}, {"withdraw_as": pl.String}).join(
        traced, on="withdraw_as", maintain_order="left_right"
    )
    found = pl.concat([traced, others], how="diagonal").unique(
        "withdraw_as", maintain_order=True, keep="first"
    )
    listed = found.head(max(len(blamed), _SUSPECTS)).rename({"source": "file"})
    return tuple(Suspect(**row) for row in listed.iter_rows(named=True))


def _next_reference(
    candidate: Candidate, reference: Comparison, standing: Reference, options: GateOptions
) -> Reference:
    """A class's best recall is carried over when the reference moves, so no fall is forgotten."""
    gains = {name: c.after - c.before for name, c in reference.on_known.items() if name}
    best = {name: max(standing.best.get(name, 0), gain) for name, gain in gains.items()}
    if reference.is_stale or not reference.is_enough or not gains:
        return Reference(version=candidate.plan.version)
    if rules.is_real_gain(reference, options):
        ahead = {name: best[name] - gain for name, gain in gains.items()}
        return Reference(version=candidate.plan.version, best=ahead)
    return Reference(version=standing.version, best=best)
