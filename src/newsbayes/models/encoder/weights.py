"""Finding an encoder's files, telling them by their hash, and loading them once."""

import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.recipes import Recipe

if TYPE_CHECKING:
    from newsbayes.models.encoder.network import Network

Vectors = NDArray[np.float16]  # (n_articles, width)

# All that is downloaded, and all that is hashed. No pickle and no code is among it.
_FILES = (
    "config.json",
    "model*.safetensors*",
    "token*.json",
    "*_tokens*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_MOST_UNLABELLED = 5_000
_LOADING = threading.Lock()


class EncoderError(UserError):
    """The encoder cannot be used here. The counts can still do without it."""


class EncoderSpec(BaseModel):
    """The table [encoder], with the weights that it named."""

    model_config = ConfigDict(frozen=True)

    model: str
    """A name on Hugging Face, or a folder's absolute path."""
    sha256: str
    """Of the weights, the configuration and the tokenizer."""
    layers: int
    tokens: int
    articles: int


@dataclass(frozen=True)
class Encoder:
    spec: EncoderSpec

    @classmethod
    def find(cls, options: EncoderOptions, root: Path) -> Self:
        """The encoder that the options name, downloaded if need be. A folder counts from `root`."""
        name = located(options.model or "", root)
        found = {"model": name, "sha256": _sha256(_folder(name))}
        return cls(EncoderSpec.model_validate(dict(options) | found))

    def at(self, name: str) -> Self:
        """The same encoder, in another folder or under another name."""
        return replace(self, spec=self.spec.model_copy(update={"model": located(name, Path())}))

    def load(self) -> "Network":
        """The network, if the weights are still the same. A process loads it once."""
        folder = _folder(self.spec.model)
        if _sha256(folder) != self.spec.sha256:
            message = _(
                "The encoder {name} no longer has the weights that the model was trained with.\n"
                "Put those back, or train again."
            )
            raise EncoderError(message.format(name=self.spec.model))
        with _LOADING:
            return _network(folder, self.spec)

    def vectors(self, tokens: pl.DataFrame) -> Vectors:
        """A row for each article's `text`. There must be at least one."""
        return self.load().embed(tokens["text"].to_list())

    def unlabelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The part of a pool or a crawl that it reads. Their order is that of a hash."""
        return rows.head(min(self.spec.articles // 2, _MOST_UNLABELLED))


def sampling(recipe: Recipe, encoder: Encoder | None) -> Recipe:
    """The recipe to draw the sample by: an encoder has to read all of that."""
    if not encoder or encoder.spec.articles >= recipe.bounds.sample_articles:
        return recipe
    bounds = recipe.bounds.model_copy(update={"sample_articles": encoder.spec.articles})
    return recipe.model_copy(update={"bounds": bounds})


def located(name: str, root: Path) -> str:
    """The absolute path of a folder, or else the name on the hub. A folder goes first."""
    path = (root / Path(name).expanduser()).absolute()
    return name if _HUB_NAME.fullmatch(name) and not path.is_dir() else str(path)


def _folder(name: str) -> Path:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise EncoderError(
            _("The encoder needs an extra.\nInstall it: {command}").format(
                command="pip install 'newsbayes[encoder]'"
            )
        )
    folder = Path(name) if Path(name).is_absolute() else _downloaded(name)
    if not _has_weights(folder):
        message = _(
            "The encoder {name} is not there, or has no weights in model.safetensors.\n"
            "Name a model on Hugging Face, or the folder that holds one."
        )
        raise EncoderError(message.format(name=name))
    return folder


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


def _downloaded(name: str) -> Path:
    """A copy that is here wins, so no night needs the network, or changes encoder unasked."""
    message = _(
        "The encoder {name} could not be downloaded: {cause}\n"
        "Check the name and the network, set HF_ENDPOINT to a mirror, or name a folder."
    )
    with _failing_with(message, name):
        from huggingface_hub import snapshot_download

        with suppress(OSError):
            here = Path(snapshot_download(name, allow_patterns=[*_FILES], local_files_only=True))
            if _has_weights(here):
                return here
        return Path(snapshot_download(name, allow_patterns=[*_FILES]))


def _sha256(folder: Path) -> str:
    with _failing_with(_("The encoder {name} cannot be loaded: {cause}"), folder):
        paths = sorted({path for pattern in _FILES for path in folder.glob(pattern)})
        lines = (f"{_file_hash(path, path.stat().st_ctime_ns)}  {path.name}\n" for path in paths)
        return hashlib.sha256("".join(lines).encode()).hexdigest()


@lru_cache(maxsize=64)
def _file_hash(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=2)  # the gate may compare two
def _network(folder: Path, spec: EncoderSpec) -> "Network":
    with _failing_with(_("The encoder {name} cannot be loaded: {cause}"), spec.model):
        from newsbayes.models.encoder.network import Network

        network = Network(folder, spec.layers, spec.tokens)
        network.embed(["新闻"])  # a model of another kind loads, and fails only here
        return network


@contextmanager
def _failing_with(message: str, name: object) -> Iterator[None]:
    """The hub, transformers and torch each fail in many ways of their own."""
    try:
        yield
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise EncoderError(message.format(name=name, cause=cause)) from error
