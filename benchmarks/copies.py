"""Plant lightly edited copies among sogou's articles, and see which join their source."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, table

from newsbayes.features.sketches import copy_groups, sketch_column
from newsbayes.text.normalise import normalise

PLANTED = 500  # of each kind


def _byline(text: str, generator: random.Random) -> str:
    return f"本报讯（记者{generator.choice(['林岚', '周远'])}）{text}（来源：晨报 责任编辑：许宁）"


def _typos(text: str, generator: random.Random) -> str:
    return "".join(generator.choice(text) if generator.random() < 0.02 else c for c in text)


def _shortened(text: str, generator: random.Random) -> str:
    start = generator.randrange(len(text) * 9 // 10)
    return text[:start] + text[start + len(text) // 10 :]


EDITS = {
    "a byline and a footer": [_byline],
    "2% of the characters changed": [_typos],
    "a tenth cut out": [_shortened],
    "all three": [_shortened, _typos, _byline],
}


@benchmark(needs="sogou", server=False)
def copies(corpora: Path) -> str:
    texts = pl.read_parquet(corpora / "sogou" / "train.parquet")["text"].to_list()
    generator = random.Random(0)
    sources = np.reshape(generator.sample(range(len(texts)), PLANTED * len(EDITS)), (-1, PLANTED))
    planted = []
    for edits, chosen in zip(EDITS.values(), sources, strict=True):
        for text in (texts[source] for source in chosen):
            for edit in edits:
                text = edit(text, generator)
            planted.append(text)
    found = groups([*texts, *planted])
    joined = found[len(texts) :].reshape(sources.shape) == found[sources]
    rows = [[name, f"{hits.mean():.1%}"] for name, hits in zip(EDITS, joined, strict=True)]
    sizes = np.bincount(groups(texts))
    rest = f"Without them, {sizes[sizes > 1].sum():,} articles form {(sizes > 1).sum():,} groups."
    return f"{table(['Edit', 'Grouped with the source'], rows)}\n\n{rest}"


def groups(texts: Sequence[str]) -> np.ndarray:
    normalised = pl.DataFrame({"text": [normalise(text) for text in texts]})
    return copy_groups(sketch_column(normalised).to_numpy())
