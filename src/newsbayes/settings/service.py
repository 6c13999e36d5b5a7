"""The settings of unattended running: schedules, the server, alerts and retention."""

from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, field_validator

from newsbayes.models.recipes import (
    Section,
)


class Schedule(Section):
    """When `serve` runs the flows."""

    train: str = Field("0 2 * * *", description="Cron for the nightly retraining.")
    score: str = Field("0 7 * * *", description="Cron for the daily scoring.")
    timezone: str = Field(
        "Asia/Shanghai", description="Of the schedules and of predictions' dates."
    )

    @field_validator("timezone")
    @classmethod
    def _is_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone, such as Asia/Shanghai") from None
        return name


class ServerOptions(Section):
    """Where `serve` listens."""

    host: str = Field(
        "127.0.0.1", description="Beyond loopback, Prefect's authentication is needed."
    )
    port: int = Field(4200, ge=1, le=65535, description="The port of the API and the UI.")


class AlertOptions(Section):
    """Who hears of a failure, a held-back candidate or drift."""

    urls: tuple[SecretStr, ...] = Field((), description="Apprise URLs.")


class Retention(Section):
    """What a night keeps of older work. The live model and the one before it always stay."""

    models: int = Field(10, ge=1, description="How many model versions.")
    reports: int = Field(30, ge=1, description="How many reports of each kind.")


class DaskOptions(Section):
    """Several machines."""

    scheduler: str | None = Field(None, description="A running scheduler, as tcp://HOST:8786.")
