"""The settings of unattended running: schedules, the server, alerts and retention."""

from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, field_validator

from newsbayes.i18n import _, mark
from newsbayes.models.recipes import Section

AUDIT_DAYS = 7
"""An audit draws from the predictions of so many days."""


class Schedule(Section):
    """When `serve` runs the flows."""

    train: str = Field("0 2 * * *", description=mark("Cron for the nightly retraining."))
    score: str = Field("0 7 * * *", description=mark("Cron for the daily scoring."))
    timezone: str = Field(
        "Asia/Shanghai", description=mark("Of the schedules and of predictions' dates.")
    )

    @field_validator("timezone")
    @classmethod
    def _is_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            message = _("{name!r} is not a time zone, such as Asia/Shanghai")
            raise ValueError(message.format(name=name)) from None
        return name


class ServerOptions(Section):
    """Where `serve` listens."""

    host: str = Field("127.0.0.1", description=mark("Beyond loopback, put a TLS proxy before it."))
    port: int = Field(
        4200, ge=1, le=65535, description=mark("The port of the API, the UI and the reports.")
    )
    reports_port: int = Field(
        0,
        ge=0,
        le=65535,
        description=mark("The reports' port when `serve` joins a server; 0 is any free one."),
    )
    public_url: str | None = Field(
        None,
        pattern=r"^https?://[^\s@?#]+$",
        description=mark("How readers reach the reports' port, if through a proxy. For links."),
    )


class DeskOptions(Section):
    """The editors' desk."""

    host: str = Field("127.0.0.1", description=mark("Beyond loopback, put a TLS proxy before it."))
    port: int = Field(4300, ge=1, le=65535, description=mark("The port of the editors' desk."))
    public_url: str | None = Field(
        None,
        pattern=r"^https?://[^\s@?#/]+/?$",
        description=mark("How editors reach the desk, if through a proxy."),
    )
    audit_share: float = Field(
        0.1, ge=0, le=1, description=mark("The share of the queue that is drawn at random.")
    )
    second_opinion_share: float = Field(
        0.05, ge=0, le=1, description=mark("The share that another editor has answered already.")
    )


class AlertOptions(Section):
    """Who hears of a failed run or a new problem."""

    urls: tuple[SecretStr, ...] = Field((), description=mark("Apprise URLs."))
    digest: bool = Field(
        False, description=mark("Also send the day's counts there, after its first scoring.")
    )


class Retention(Section):
    """What a night keeps of older work. The live model and the one before it always stay."""

    models: int = Field(10, ge=1, description=mark("How many model versions."))
    reports: int = Field(30, ge=1, description=mark("How many reports of each kind."))
    run_days: int = Field(
        90,
        ge=0,
        le=36500,
        description=mark("Days that Prefect keeps runs, logs and artifacts; 0 is for ever."),
    )
    article_days: int = Field(
        0,
        ge=0,
        le=36500,
        description=mark(
            "Days that unlabelled articles and replaced predictions stay; 0 is for ever."
        ),
    )

    @field_validator("article_days")
    @classmethod
    def _outlasts_an_audit(cls, days: int) -> int:
        """Or the labelled articles of the pruned days would be too many in its random sample."""
        if 0 < days < AUDIT_DAYS:
            message = _("it must be 0 or at least {days}, the days that an audit draws from")
            raise ValueError(message.format(days=AUDIT_DAYS))
        return days


class DaskOptions(Section):
    """Several machines."""

    scheduler: str | None = Field(
        None, description=mark("A running scheduler, as tcp://HOST:8786.")
    )
