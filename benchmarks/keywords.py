"""Keywords from an article's body, judged by its withheld headline, and what they cost."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, repeats, table

from newsbayes import NewsClassifier
from newsbayes.models.model import Model
from newsbayes.scoring.keywords import KEYWORDS, keywords_of
from newsbayes.text.normalise import normalise
from newsbayes.text.tokens import segment

JUDGED = 1_000  # TextRank is slow


@benchmark(needs="chinanews2023", server=False)
def keywords(corpora: Path) -> str:
    import jieba.analyse

    model = _trained(corpora / "chinanews2023")
    texts = pl.read_parquet(corpora / "chinanews2023" / "test.parquet")["text"]
    headlines, bodies = texts.sample(JUDGED, seed=0).str.splitn("\n", 2).struct.unnest()
    kinds = ("n", "nr", "ns", "nt", "nz", "v", "vn", "j", "eng")
    peers = {
        "jieba.analyse, TF-IDF": jieba.analyse.extract_tags,
        "jieba.analyse, TF-IDF of nouns, names and verbs": partial(
            jieba.analyse.extract_tags, allowPOS=kinds
        ),
        "jieba.analyse, TextRank": jieba.analyse.textrank,
    }
    found = {"newsbayes": keywords_of(model, segment(bodies, model.card.text), bodies).to_list()}
    found |= {name: [peer(body, topK=KEYWORDS) for body in bodies] for name, peer in peers.items()}
    rows = []
    for name, lists in found.items():
        pairs = zip(lists, map(normalise, headlines), strict=True)
        hits = np.array([sum(normalise(word) in line for word in words) for words, line in pairs])
        margin = 1.96 * hits.std() / len(hits) ** 0.5
        rows.append([name, f"{hits.mean():.2f} ± {margin:.2f}", f"{(hits > 0).mean():.1%}"])
    costs = [["chinanews2023", *_cost(model, texts)]]
    if (folder := corpora / "thucnews_titles").is_dir():
        texts = pl.read_parquet(folder / "test.parquet")["text"]
        costs.append([folder.name, *_cost(_trained(folder), texts)])
    judged = table(["Five keywords by", "In the headline", "Articles with any"], rows)
    return f"{judged}\n\n{table(['Corpus', 'Scoring, CPU s', 'Keywords, CPU s', 'Added'], costs)}"


def _trained(corpus: Path) -> Model:
    train = pl.read_parquet(corpus / "train.parquet")
    return NewsClassifier().fit(train["text"].to_list(), train["label"].to_list()).model_


def _cost(model: Model, texts: pl.Series) -> list[str]:
    tokens = segment(texts, model.card.text)
    scoring = _seconds(lambda: model.table(model.classify(segment(texts, model.card.text))))
    added = _seconds(lambda: keywords_of(model, tokens, texts))
    return [f"{scoring:.3f}", f"{added:.3f}", f"{added / scoring:.0%}"]


def _seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(repeats()):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return float(np.median(times))
