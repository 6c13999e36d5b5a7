"""The settings as one typed model."""

from typing import Self

from pydantic import Field, model_validator
from pydantic_settings import (
    BaseSettings,
    SettingsConfigDict,
)

from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.i18n import Language, _, mark
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.recipes import (
    BayesOptions,
    Bounds,
    KnownRecipe,
    PaperOptions,
    Recipe,
    Targets,
)
from newsbayes.settings.service import (
    AlertOptions,
    DaskOptions,
    DeskOptions,
    Retention,
    Schedule,
    ServerOptions,
)
from newsbayes.settings.sources import FeedOptions, Source
from newsbayes.settings.storage import StorageOptions
from newsbayes.settings.training import DriftOptions, GateOptions, LabelOptions, TextOptions


class Settings(BaseSettings):
    """Each key is also an environment variable, such as NEWSBAYES_TEXT__ENGINE."""

    model_config = SettingsConfigDict(
        env_prefix="NEWSBAYES_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    recipe: KnownRecipe = Field("bayes", description=mark("bayes, nbsvm or paper."))
    language: Language = Field("en", description=mark("Of reports and messages: en or zh."))
    workers: int = Field(
        0, ge=0, description=mark("Processes for the heavy steps; 0 is one a core.")
    )
    classes: dict[str, tuple[str, ...]] = Field(
        {}, description=mark("The only classes, by name, each with its keywords, if any.")
    )
    text: TextOptions = TextOptions()
    labels: LabelOptions = LabelOptions()
    targets: Targets = Targets()
    bayes: BayesOptions = BayesOptions()
    paper: PaperOptions = PaperOptions()
    encoder: EncoderOptions = EncoderOptions()
    bounds: Bounds = Bounds()
    read: ReadOptions = ReadOptions()
    sources: tuple[Source, ...] = ()
    feed: FeedOptions = FeedOptions()
    limits: Limits = Limits()
    gate: GateOptions = GateOptions()
    drift: DriftOptions = DriftOptions()
    schedule: Schedule = Schedule()
    server: ServerOptions = ServerOptions()
    desk: DeskOptions = DeskOptions()
    alerts: AlertOptions = AlertOptions()
    retention: Retention = Retention()
    storage: StorageOptions = StorageOptions()
    dask: DaskOptions = DaskOptions()

    @model_validator(mode="after")
    def _one_target_a_class(self) -> Self:
        if both := self.targets.precision.keys() & self.targets.recall.keys():
            raise ValueError(
                _("{label} has a precision and a recall target; keep one").format(label=min(both))
            )
        return self

    def chosen_recipe(self) -> Recipe:
        """The recipe, without the sections that it does not read."""
        common = Recipe(name=self.recipe, targets=self.targets, bounds=self.bounds)
        section = common.method.section
        return common.model_copy(update={section: getattr(self, section)})

    def worker_count(self) -> int:
        import joblib  # which knows of a container's limit, and is slow to import

        return self.workers or int(joblib.cpu_count())
