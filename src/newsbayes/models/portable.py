"""A model as one file: a zip of JSON and arrays, with no pickle and no training text."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.features.keys import LOW_BITS
from newsbayes.i18n import _, os_error_text
from newsbayes.models.card import MODEL_FORMAT_VERSION, ModelCard, ViewCard
from newsbayes.models.linear import ViewWeights
from newsbayes.models.model import Model

FILE_FORMAT_VERSION = 1

_HEADER = "newsbayes.json"
_MOST_BYTES = 4_000_000_000  # of the arrays, unpacked
_MOST_HEADER_BYTES = 200_000_000  # a user dictionary is part of it
_STEP = 0.03  # between quantised weights, in standard deviations of a term's weights
_OTHER_STEP = 0.05  # in log odds
_SHARE = 0.25  # of the arrays' size, which the file is pruned to fit
_SMALL_BYTES = 1_000_000  # below this, pruning would cost accuracy and save nothing that matters
_TELLING_SHARE = 0.25  # of a view. With less left, an ordinary text may hold none of its terms.
# zipfile takes a changed bit for a password or an unknown method, which are RuntimeErrors.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


class _Header(BaseModel):
    format: Literal["newsbayes model"] = "newsbayes model"
    format_version: int = FILE_FORMAT_VERSION
    step: float | None = Field(gt=0, allow_inf_nan=False)
    """The unit of the weights, which are then whole numbers. None if they are exact."""
    other_step: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The same for the tables besides that of the classes."""
    idf_values: tuple[float, ...]
    card: ModelCard


def save(model: Model, path: Path, *, exact: bool = False, most_bytes: int | None = None) -> None:
    """Writes the whole file or nothing. The options are those of `to_bytes`."""
    data = to_bytes(model, exact=exact, most_bytes=most_bytes)
    try:
        with atomic.publishing(path) as draft:
            draft.write_bytes(data)
    except OSError as error:
        message = _("{file} cannot be written: {cause}. Choose another path.")
        raise UserError(message.format(file=path, cause=os_error_text(error))) from None


def load(path: Path) -> Model:
    """The model in a file. One that is damaged, foreign or oversized raises UserError."""
    try:
        stream = path.open("rb")
    except OSError as error:
        message = _("{file} cannot be read: {cause}. Check the path and its rights.")
        raise UserError(message.format(file=path, cause=os_error_text(error))) from None
    with stream:
        return _read(stream, str(path))


def from_bytes(data: bytes) -> Model:
    return _read(io.BytesIO(data), "<bytes>")


def to_bytes(model: Model, *, exact: bool = False, most_bytes: int | None = None) -> bytes:
    """The file's content. Unless it is `exact`, weights are quantised and terms pruned.

    The terms that say least go until it fits `most_bytes`, by default a quarter of the arrays.
    """
    tables = {name: linear.views for name, linear in model.tables.items()}
    if exact:
        return _packed(model.card, tables, None)
    budget = most_bytes or max(int(_SHARE * array_bytes(model)), _SMALL_BYTES)
    views = [_kept(part, part.idf > 0) for part in model.linear.views]
    variances = np.concatenate([part.weights.var(axis=1) for part in views])
    step = _STEP * math.sqrt(variances.sum(dtype=np.float64) / max(len(variances), 1)) or 1.0
    while len(data := _packed(_card_for(model, views), tables | {"classes": views}, step)) > budget:
        if not any(len(part.keys) for part in views):
            message = _("This model cannot be made as small as {size:,} bytes. Allow it more.")
            raise UserError(message.format(size=budget))
        share = 0.98 * budget / len(data)
        views = _pruned(views, [part.weights.std(axis=1) for part in views], share)
        for name in tables.keys() - {"classes"}:
            says = [np.abs(part.weights).mean(axis=1) for part in tables[name]]
            tables[name] = _pruned(tables[name], says, share)
    return data


def array_bytes(model: Model) -> int:
    """The size of the model's arrays, as its folder holds them."""
    parts = [part for linear in model.tables.values() for part in linear.views]
    return sum(part.keys.nbytes + part.idf.nbytes + part.weights.nbytes for part in parts)


def _pruned(
    views: Sequence[ViewWeights], says: Sequence[NDArray[np.float32]], share: float
) -> list[ViewWeights]:
    """That share of the terms which does most, by how much each `says` and how often."""
    pairs = zip(views, says, strict=True)
    worth = np.concatenate([np.sqrt(size) * part.idf * _frequency(part) for part, size in pairs])
    is_kept = np.zeros(len(worth), np.bool_)
    is_kept[np.argsort(-worth, kind="stable")[: int(share * len(worth))]] = True
    ends = np.cumsum([len(part.keys) for part in views])
    return [*map(_kept, views, np.split(is_kept, ends[:-1]))]


def _card_for(model: Model, views: Sequence[ViewWeights]) -> ModelCard:
    """The card, asking that much less of a text as pruning has left the model to know of it."""

    def mass(part: ViewWeights) -> float:
        return float((_frequency(part) * part.idf**2).sum(dtype=np.float64))

    familiar = model.card.familiar
    pairs = zip(views, model.linear.views, strict=True)
    shares = (mass(kept) / (mass(whole) or 1) for kept, whole in pairs)
    coverage = tuple(
        least * share if share >= _TELLING_SHARE else 0
        for least, share in zip(familiar.coverage, shares, strict=False)
    )
    familiar = familiar.model_copy(update={"coverage": coverage})
    return model.card.model_copy(update={"familiar": familiar})


def _frequency(part: ViewWeights) -> NDArray[np.float32]:
    """In proportion to each term's document frequency."""
    frequency: NDArray[np.float32] = np.exp(-part.idf)
    return frequency


def _kept(part: ViewWeights, mask: NDArray[np.bool_]) -> ViewWeights:
    return replace(part, keys=part.keys[mask], idf=part.idf[mask], weights=part.weights[mask])


def _counted(entries: Sequence[ViewCard], views: Sequence[ViewWeights]) -> dict[str, object]:
    pairs = zip(entries, views, strict=True)
    return {"views": tuple(entry.model_copy(update={"terms": len(p.keys)}) for entry, p in pairs)}


def _packed(
    card: ModelCard, tables: Mapping[str, Sequence[ViewWeights]], step: float | None
) -> bytes:
    views, parts = tables["classes"], [part for table in tables.values() for part in table]
    changes = _counted(card.views, views)
    if card.crawl and card.foreign:
        detector = card.foreign.model_copy(update=_counted(card.foreign.views, tables["foreign"]))
        changes["crawl"] = card.crawl.model_copy(update={"foreign": detector})
    if card.divider:
        counted = _counted(card.divider.views, tables["divider"])
        changes["divider"] = card.divider.model_copy(update=counted)
    card = card.model_copy(update=changes)
    idf_values = np.unique(np.concatenate([part.idf for part in parts]))
    header = _Header(
        step=step,
        other_step=_OTHER_STEP if step and len(tables) > 1 else None,
        idf_values=idf_values.tolist(),
        card=card,
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        _add(archive, {_HEADER: header.model_dump_json().encode()})
        for number, part in enumerate(parts):
            weights: NDArray[Any] = part.weights
            if step and number < len(views):
                weights = _quantised(_from_median(weights), step)
            elif step:
                weights = _quantised(weights, _OTHER_STEP)
            gaps = np.diff(part.keys >> LOW_BITS, prepend=np.uint64(0))
            arrays = {
                f"{number}.keys": _planes(gaps, "<u8"),
                f"{number}.idf": _planes(idf_values.searchsorted(part.idf), "<u4"),
                f"{number}.weights": _planes(weights, "<u4" if step else "<f4"),
            }
            _add(archive, arrays)
    return stream.getvalue()


def _add(archive: zipfile.ZipFile, members: dict[str, bytes]) -> None:
    for name, data in members.items():
        # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=4)


def _from_median(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Adding one number to all of a term's weights changes no probability, and most become zero."""
    middle = weights.shape[1] // 2
    return np.asarray(weights - np.partition(weights, middle, axis=1)[:, [middle]])


def _quantised(weights: NDArray[np.float32], step: float) -> NDArray[np.int32]:
    """Whole steps, with 0, -1, 1, -2, ... numbered 0, 1, 2, 3, ..."""
    steps: NDArray[np.int32] = np.rint(weights / step).astype(np.int32)
    return (steps << 1) ^ (steps >> 31)


def _planes(values: NDArray[Any], kind: str) -> bytes:
    """All the first bytes, then all the second bytes, and so on, which compresses better."""
    flat = values.astype(kind).ravel()
    return flat.view(np.uint8).reshape(len(flat), flat.itemsize).T.tobytes()


def _read(stream: IO[bytes], name: str) -> Model:
    not_ours = _("{file} is not a newsbayes model. Make one with `newsbayes models export`.")
    if _HEADER.encode() not in stream.read(64):
        raise UserError(not_ours.format(file=name))
    try:
        with zipfile.ZipFile(stream) as archive:
            header = _read_header(archive, name)
            numbers, tables = count(), {}
            for table, (entries, columns) in header.card.tables.items():
                step = header.step if table == "classes" else header.other_step
                tables[table] = [
                    _read_view(archive, header, next(numbers), entry, columns, step)
                    for entry in entries
                ]
        return Model.of(header.card, tables)
    except _DAMAGE:
        message = _("The model file {file} is damaged or cut off. Copy or export it again.")
        raise UserError(message.format(file=name)) from None


def _read_header(archive: zipfile.ZipFile, name: str) -> _Header:
    sizes = {_MOST_HEADER_BYTES: archive.getinfo(_HEADER).file_size}
    sizes[_MOST_BYTES] = sum(member.file_size for member in archive.infolist())
    for limit, size in sizes.items():
        if size > limit:
            message = _(
                "The model file {file} would unpack to over {limit:,} bytes, which is the limit. "
                "Export a smaller one with --max-mb."
            )
            raise UserError(message.format(file=name, limit=limit))
    data = json.loads(_member(archive, _HEADER, sizes[_MOST_HEADER_BYTES]))
    if (
        data["format_version"] > FILE_FORMAT_VERSION
        or data["card"]["format_version"] > MODEL_FORMAT_VERSION
    ):
        message = _("The model file {file} was written by a later release. Upgrade newsbayes.")
        raise UserError(message.format(file=name))
    header = _Header.model_validate(data)
    card = header.card
    divided = {c.label for d in card.divider.divisions for c in d.children} if card.divider else ()
    is_counted = all(name in divided for name in card.classes[len(card.bias) :])
    if not card.views or len(card.bias) > len(card.classes) or not is_counted:
        raise ValueError
    return header


def _read_view(
    archive: zipfile.ZipFile,
    header: _Header,
    number: int,
    entry: ViewCard,
    columns: int,
    step: float | None,
) -> ViewWeights:
    def array(name: str, kind: str, size: int) -> NDArray[Any]:
        width = np.dtype(kind).itemsize
        planes = np.frombuffer(_member(archive, f"{number}.{name}", size * width), np.uint8)
        return np.ascontiguousarray(planes.reshape(width, size).T).view(kind).ravel()

    keys = array("keys", "<u8", entry.terms).cumsum() << LOW_BITS
    idf = np.array(header.idf_values, np.float32)[array("idf", "<u4", entry.terms)]
    weights = array("weights", "<i4" if step else "<f4", entry.terms * columns)
    if step:
        weights = ((weights >> 1) ^ -(weights & 1)).astype(np.float32) * np.float32(step)
    if (keys[1:] <= keys[:-1]).any() or not (np.isfinite(weights).all() and np.isfinite(idf).all()):
        raise ValueError
    return ViewWeights(entry.view, keys, idf, weights.reshape(entry.terms, columns))


def _member(archive: zipfile.ZipFile, name: str, size_bytes: int) -> bytes:
    """A member of exactly this size. Reading it to its end checks its CRC."""
    info = archive.getinfo(name)
    if info.file_size != size_bytes or info.compress_type != zipfile.ZIP_DEFLATED:
        raise ValueError
    with archive.open(info) as member:
        return member.read(size_bytes + 1)
