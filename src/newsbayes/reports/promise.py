"""What the promise of accuracy rests on, and why a model or an audit falls short of it."""

from newsbayes.i18n import _, mark, ngettext
from newsbayes.models.card import CrawlCard
from newsbayes.reports.wording import series
from newsbayes.results.audit import Measurement
from newsbayes.results.train import Weakness

_ADVICE = {
    "labels": mark(
        "The labels do not follow from the text: {explained:,} of {errors:,} errors involve "
        "{classes}, which cannot be learned from their many labels. Merge or drop them with map "
        "under [labels]."
    ),
    "foreign": mark(
        "The cause is subjects that no class has: {explained:,} of {errors:,} errors are articles "
        "that belong to none. Answer more of them, or give a large subject a class of its own."
    ),
    "few_labels": mark(
        "There are too few labels: {explained:,} of {errors:,} errors confuse classes that more "
        "examples would tell apart. Label more recent articles, above all of {classes}."
    ),
}


def advice(weakness: Weakness) -> str:
    return _(_ADVICE[weakness.cause]).format(
        **dict(weakness) | {"classes": series(weakness.classes)}
    )


def measured_models(measurement: Measurement) -> str:
    """Whose predictions an accuracy in production is about."""
    first, *others = measurement.model_versions or ("–",)
    if not others:
        return first
    message = ngettext(
        "{first} and {n:,} other model", "{first} and {n:,} other models", len(others)
    )
    return message.format(first=first, n=len(others))


def basis(crawl: CrawlCard | None) -> str:
    """What a model's threshold for review rests on."""
    if crawl is None:
        return _("What needs review was decided by cross-validation on the labels alone.")
    if not crawl.is_applied:
        message = _(
            "The threshold for review rests on the labels, out of fold. The latest {articles:,} "
            "unlabelled articles show no subject that the labels lack."
        )
    elif crawl.needs_audit:
        message = _(
            "The threshold for review allows for {foreign_share:.0%} of the crawl having no class, "
            "which is a guess until it is audited. About {review_share:.0%} of the crawl goes to "
            "review."
        )
    else:
        message = _(
            "The threshold for review rests on the labels and on {answers:,} answers from audits. "
            "About {foreign_share:.0%} of the crawl has no class, and {review_share:.0%} of it "
            "goes to review."
        )
    return message.format(**dict(crawl))
