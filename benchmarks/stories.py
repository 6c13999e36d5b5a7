"""Plant reprints among real news, and see which get their source's story, and what else does."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from copies import EDITS
from harness import benchmark, table

from newsbayes.features.sketches import sketched
from newsbayes.features.stories import originals, story_marks
from newsbayes.text.normalise import normalise

PLANTED = 500  # of each kind
# Some of these names look like an outlet's, and some do not.
OUTLETS = "中新社 光明网 观察者网 新京报 界面新闻 搜狐娱乐 参考消息 财新 雷锋网 懂球帝 IT之家"
FORMS = (
    "{}_{}",
    "{} - {}",
    "{}（{}）",
    "{}（来源：{}）",
    "{}|{}",
    "{1}：{0}",
    "【{1}】{0}",
    "{} {}",
)


def _source(text: str, generator: random.Random) -> str:
    return generator.choice(FORMS).format(text, generator.choice(OUTLETS.split()))


def _pictures(text: str, generator: random.Random) -> str:
    return generator.choice(["{}（组图）", "{}(图)", "组图：{}", "【组图】{}"]).format(text)


HEADLINE_EDITS = {"a source": [_source], "（组图）": [_pictures], "both": [_pictures, _source]}
REPORTED = {
    "chinanews2023": EDITS,
    "sogou": EDITS,
    "headlines5": HEADLINE_EDITS,
    "thucnews_titles": HEADLINE_EDITS,
}


@benchmark(needs="chinanews2023", server=False)
def stories(corpora: Path, part: str = "test") -> str:
    found, joins = [], []
    for name, kinds in REPORTED.items():
        if not (corpora / name).is_dir():
            continue
        column = pl.read_parquet(corpora / name / f"{part}.parquet")["text"]
        texts, generator = column.unique(maintain_order=True).to_list(), random.Random(0)
        sources = np.reshape(
            generator.sample(range(len(texts)), PLANTED * len(kinds)), (-1, PLANTED)
        )
        planted = []
        for edits, chosen in zip(kinds.values(), sources, strict=True):
            for text in (texts[source] for source in chosen):
                for edit in edits:
                    text = edit(text, generator)
                planted.append(text)
        story = stories_of([*texts, *planted])
        shared = story[len(texts) :].reshape(sources.shape) == story[sources]
        found += [
            [name, kind, f"{hits.mean():.1%}"] for kind, hits in zip(kinds, shared, strict=True)
        ]
        joined = [_overlap(text, texts[story[n]]) for n, text in enumerate(texts) if story[n] != n]
        shares = (len(joined), sum(o < 0.8 for o in joined), sum(o < 0.5 for o in joined))
        joins.append([name, f"{len(texts):,}", *(f"{count / len(texts):.2%}" for count in shares)])
    header = ["Corpus", "Texts", "Joined to an earlier one", "Overlap under 80%", "Under 50%"]
    return f"{table(['Corpus', 'Edit', 'Shares the story'], found)}\n\n{table(header, joins)}"


def stories_of(texts: Sequence[str]) -> np.ndarray:
    normalised = pl.DataFrame({"text": [normalise(text) for text in texts]})
    return originals(story_marks(sketched(normalised)))


def _overlap(*pair: str) -> float:
    """The share of the shorter text's runs of four letters that the longer one has too."""
    letters = ("".join(filter(str.isalnum, normalise(text))) for text in pair)
    first, second = ({text[n : n + 4] for n in range(max(len(text) - 3, 1))} for text in letters)
    return len(first & second) / min(len(first), len(second))
