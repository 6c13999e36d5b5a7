"""Compressed files, and the members of zip and tar archives."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, cast

from newsbayes.formats.files import asset_folders, is_clutter
from newsbayes.formats.records.decoding import decode
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _

_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ")
_OPENERS: dict[int, Callable[..., Any]] = {0x1F: gzip.open, ord("B"): bz2.open, 0xFD: lzma.open}
_CHUNK_BYTES = 1 << 20
_OPENING_BYTES = 1 << 16
_HAS_PASSWORD = 0x1
_NAME_IS_UTF8 = 0x800


@dataclass(frozen=True)
class Member:
    """A file inside an archive."""

    path: PurePosixPath
    size_bytes: int
    open: Callable[[], IO[bytes]]


def is_compressed(magic: bytes) -> bool:
    return _COMPRESSED.match(magic) is not None


def is_tar(magic: bytes) -> bool:
    return magic[257:263] in (b"ustar\0", b"ustar ")


def uncompressed_name(name: str) -> str:
    return re.sub(r"(?i)\.(gz|gzip|tgz|bz2|xz)$", "", name)


@contextmanager
def uncompressed(
    stream: IO[bytes], magic: bytes, count: Callable[[int], None]
) -> Iterator[tuple[IO[bytes], int]]:
    """The content and its size. It is measured first, and `count` may refuse it as it grows."""
    with _OPENERS[magic[0]](stream, "rb") as content, TemporaryFile() as copy:
        chunk = content.read(_CHUNK_BYTES)
        # Each step back in a compressed stream starts it over, and a tar takes one a member.
        is_copied = is_tar(chunk)
        while chunk:
            count(len(chunk))
            if is_copied:
                copy.write(chunk)
            chunk = content.read(_CHUNK_BYTES)
        yield copy if is_copied else content, content.tell()


def opening_inside(path: Path) -> bytes:
    """The first bytes of what a file holds compressed, or of a zip's first member, or none."""
    with suppress(Exception), path.open("rb") as stream:  # its reader will say what is wrong
        magic = stream.peek()
        if is_compressed(magic):
            return bytes(_OPENERS[magic[0]](stream).read(_OPENING_BYTES))
        if magic.startswith(b"PK"):
            with zip_members(zipfile.ZipFile(stream), ReadOptions())[0].open() as member:
                return member.read(_OPENING_BYTES)
    return b""


def zip_members(archive: zipfile.ZipFile, options: ReadOptions) -> list[Member]:
    files = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & _HAS_PASSWORD for member in files):
        raise ContentError(_("The archive has a password. Unpack it first."))
    raw = {m: m.filename.encode("cp437") for m in files if not m.flag_bits & _NAME_IS_UTF8}
    decoded = dict(zip(raw, _names(list(raw.values()), options), strict=True))
    return _wanted(
        (decoded.get(member, member.filename), member.file_size, partial(archive.open, member))
        for member in files
    )


@contextmanager
def tar_members(stream: IO[bytes], options: ReadOptions) -> Iterator[list[Member]]:
    """The regular files. Links and devices hold no text of their own."""
    with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
        files = [member for member in archive if member.isfile()]
        names = _names([m.name.encode("utf-8", "surrogateescape") for m in files], options)
        yield _wanted(
            (name, member.size, cast(Callable[[], IO[bytes]], partial(archive.extractfile, member)))
            for name, member in zip(names, files, strict=True)
        )


def _names(raw: list[bytes], options: ReadOptions) -> list[str]:
    """The names as text. Chinese Windows writes GBK and macOS UTF-8, and neither says so."""
    text = decode(b"\0".join(raw), options.encoding)
    if is_garbage(re.sub("[\x00-\x7f]+", "", text)):
        raise ContentError(
            _("The names in the archive are not readable. Name their encoding with --encoding.")
        )
    return text.split("\0") if raw else []


def _wanted(found: Iterable[tuple[str, int, Callable[[], IO[bytes]]]]) -> list[Member]:
    """The members in order of their paths, without those that a folder's reader would skip."""
    members = [
        Member(PurePosixPath(name.replace("\\", "/").lstrip("/")), size_bytes, open_member)
        for name, size_bytes, open_member in found
    ]
    assets = asset_folders(member.path.name for member in members)
    wanted = (
        member
        for member in members
        if member.path.parts
        and not any(p in assets or (is_clutter(p) and p != "..") for p in member.path.parts)
    )
    return sorted(wanted, key=lambda member: member.path)
