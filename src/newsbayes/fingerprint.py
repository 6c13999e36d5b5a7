"""Names for content that stay the same in every release, process and library version."""

import hashlib
import json
import re

URL_SCHEME = r"^(?:[A-Za-z][A-Za-z0-9+.-]*:)?//"
"""Only at the start: a URL's parameters may hold another URL."""


def fingerprint(*parts: object) -> str:
    """Sixteen hex digits that stand for these JSON values."""
    data = json.dumps(parts, sort_keys=True, ensure_ascii=True, separators=(",", ":"))
    return hashlib.blake2b(data.encode(), digest_size=8).hexdigest()


def article_id(title: str, body: str) -> str:
    """Thirty-two hex digits from an article's decoded text. Stored data depends on this."""
    text = f"{len(title)}:{title}{body}" if title and body else f"0:{title or body}"
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def row_key(*parts: object) -> str:
    """Twenty-four hex digits from what a row is known by. Stored data depends on this."""
    text = "\0".join(["" if part is None else str(part) for part in parts])
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def bare_url(url: str) -> str:
    """The URL without its scheme and its last slash."""
    return re.sub(URL_SCHEME, "", url.strip()).rstrip("/")


def url_hash(url: str) -> str:
    """Thirty-two hex digits that keep an erased URL out, whether it comes by http or https."""
    address = bare_url(url)
    return hashlib.blake2b(f"url:{address}".encode(errors="replace"), digest_size=16).hexdigest()
