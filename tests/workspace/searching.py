"""Articles with words that no other text has, and a plain search for those words."""

import json
import zipfile

import polars as pl
from support import sample

PRIVATE = ("甪直镇居民", "邳州芈氏", "13900001111", "private.example")


def private_articles():
    """One with a wrong label, so that reports show it, and one without a label."""
    sports = next(row["body"] for row in sample() if row["label"] == "体育")[::-1][:40]
    cars = next(row["body"] for row in sample() if row["label"] == "汽车")
    return [
        {
            "title": f"{PRIVATE[0]}的{word}引发议论",
            "body": f"{PRIVATE[1]}留下电话{PRIVATE[2]}。{text}",
            "url": f"https://www.{PRIVATE[3]}/{number}",
            **label,
        }
        for number, (word, text, label) in enumerate(
            [("座驾", cars, {"label": "娱乐"}), ("比赛", sports, {})]
        )
    ]


def mentions(text, words=PRIVATE):
    return any(word in text or json.dumps(word)[1:-1] in text for word in words)


def holding(folder, words=PRIVATE):
    """The files under the folder in which any of the words stands, once they are unpacked."""
    return [p for p in sorted(folder.rglob("*")) if p.is_file() and mentions(_unpacked(p), words)]


def _unpacked(path):
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        return str(pl.read_parquet(content).rows())
    if content.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")
