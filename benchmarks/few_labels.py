"""Learning from few labels and a pool: its accuracy, its safety, what to ask for, and its cost."""

from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from harness import benchmark, corpus_folders, newsbayes, repeats, scratch, share, table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_union
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import LinearSVC

from newsbayes.models.in_memory import article_tokens, fit_tokens
from newsbayes.models.model import Model
from newsbayes.models.recipes import Recipe
from newsbayes.models.unlabelled.pool import Keywords, distinct_pool
from newsbayes.models.unlabelled.selection import CANDIDATES, choose_articles
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment
from newsbayes.text.word_lists import default_stop_words

TEXT = TextSpec(stop_words=default_stop_words())
SIZES = (10, 30, 100, 1000)
# A class can be found by its name only if the name is in the articles' language.
CHINESE = {
    "stocks": "股票", "stock": "股票", "science": "科技", "tech": "科技", "education": "教育",
    "edu": "教育", "realty": "房产", "house": "房产", "sports": "体育", "finance": "财经",
    "game": "游戏", "politics": "时政", "entertainment": "娱乐", "society": "社会",
    "culture": "文化", "car": "汽车", "military": "军事", "world": "国际", "travel": "旅游",
    "story": "故事", "agriculture": "农业",
}  # fmt: skip


@benchmark(needs="", server=False)
def few_labels(corpora: Path) -> str:
    rows = []
    for folder in corpus_folders(corpora):
        train, test = _corpus(folder)
        names = dict.fromkeys(train["label"].unique(), ())
        row = [folder.name, share(_right(_fit(_hidden(train, 0, 0), names), test).mean())]
        for size in (10, 100):
            draws = [_hidden(train, size, seed) for seed in range(repeats())]
            alone, pooled = zip(*map(_both, draws), strict=True)
            row.append(" → ".join(share(_mean(models, test)) for models in (alone, pooled)))
        accepted = np.concatenate([_right(m, test)[~m.classify(test).needs_review] for m in pooled])
        part = f"{len(accepted) / test.height / repeats():.0%}"
        row.append(f"{part} at {share(accepted.mean())}" if len(accepted) else "none")
        rows.append(row)
    header = ["Corpus", "Names alone", "10 a class", "100 a class", "Accepted, 100 a class"]
    return f"Draws: {repeats()}.\n\n{table(header, rows)}"


@benchmark(needs="", server=False)
def pool_safety(corpora: Path) -> str:
    rows = []
    for folder in corpus_folders(corpora):
        train, test = _corpus(folder)
        names = train["label"].unique().sort().shuffle(0).to_list()
        kept = {name: 20 ** (-rank / (len(names) - 1)) for rank, name in enumerate(names)}
        is_kept = pl.int_range(pl.len()).shuffle(0) < pl.len() * pl.col("label").replace_strict(
            kept
        )
        is_stray = pl.col("label").is_in(names[: round(len(names) / 3)])
        strays = train.with_columns(label=pl.when(~is_stray).then("label"))
        cases = {
            "as it is": (train, test),
            "20 to 1": (train.filter(is_kept), test.filter(is_kept)),
            "a third in no class": (strays, test.filter(~is_stray)),
        }
        for case, (known, unseen) in cases.items():
            pairs = (_both(_hidden(known, size, 0)) for size in SIZES)
            gains = (_mean([pooled], unseen) - _mean([alone], unseen) for alone, pooled in pairs)
            rows.append([folder.name, case, *(f"{100 * gain:+.1f}" for gain in gains)])
    return table(["Corpus", "Crawl", *(f"{size:,} a class" for size in SIZES)], rows)


@benchmark(needs="", server=False)
def selection(corpora: Path) -> str:
    rows = []
    for folder in corpus_folders(corpora):
        train, test = _corpus(folder)
        ends = ([_rounds(train, seed, by) for seed in range(repeats())] for by in (False, True))
        rows.append([folder.name, *(share(_mean(models, test)) for models in ends)])
    return f"Draws: {repeats()}.\n\n{table(['Corpus', 'Random', 'Chosen'], rows)}"


@benchmark(needs="thucnews_titles", server=False)
def learning_curve(corpora: Path) -> str:
    train, test = _corpus(corpora / "thucnews_titles")
    columns = []
    for size in SIZES:
        hidden = _hidden(train, size, 0)
        columns.append([*(_mean([m], test) for m in _both(hidden)[::-1]), *_peers(hidden, test)])
    names = ("newsbayes with the pool", "newsbayes, labels alone", "svm", "self-training")
    rows = ([name, *map(share, row)] for name, *row in zip(names, *columns, strict=True))
    return table(["Labels a class", *(f"{size:,}" for size in SIZES)], rows)


@benchmark(needs="thucnews_titles")
def pool_night(corpora: Path) -> str:
    news = pl.read_parquet(corpora / "thucnews_titles" / "train.parquet").head(31_000)
    rows = []
    for name, given in (("All labelled", news), ("100 labels a class", _hidden(news, 100, 0))):
        seconds = []
        for _ in range(repeats()):
            with scratch() as work:
                given.write_parquet(work / "news.parquet")
                seconds.append(
                    newsbayes(work / "workspace", "train", work / "news.parquet").seconds
                )
        rows.append([name, f"{median(seconds):.1f}"])
    return table(["31,000 headlines", f"Seconds, median of {repeats()}"], rows)


@cache
def _corpus(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    name = pl.col("label").str.strip_prefix("news_").replace(CHINESE)
    train, test = (
        pl.read_parquet(folder / f"{part}.parquet").with_columns(name) for part in ("train", "test")
    )
    tokens = article_tokens(train["text"].to_list(), train["label"].to_list(), TEXT)
    return tokens, segment(test["text"].to_list(), TEXT).with_columns(test["label"])


def _hidden(train: pl.DataFrame, each: int, seed: int) -> pl.DataFrame:
    """The table with only this many labels a class left."""
    place = pl.int_range(pl.len()).shuffle(seed).over("label")
    return train.with_columns(label=pl.when(place < each).then("label"))


def _fit(train: pl.DataFrame, keywords: Keywords | None = None) -> Model:
    return fit_tokens(train, Recipe(), TEXT, keywords=keywords, workers=2).model


def _both(train: pl.DataFrame) -> tuple[Model, Model]:
    """The model of the labels alone, and the one that may use the pool."""
    return _fit(train.drop_nulls("label")), _fit(train)


def _right(model: Model, test: pl.DataFrame) -> np.ndarray:
    return np.asarray((model.table(model.classify(test))["predicted"] == test["label"]).to_numpy())


def _mean(models: list[Model] | tuple[Model, ...], test: pl.DataFrame) -> float:
    return float(np.mean([_right(model, test).mean() for model in models]))


def _rounds(train: pl.DataFrame, seed: int, choose: bool) -> Model:
    """The model after five rounds of 100 labels, from 10 a class."""
    known = _hidden(train, 10, seed)
    for _ in range(5):
        rest = known.filter(pl.col("label").is_null())
        asked = rest.sample(100, seed=seed)
        if choose:
            candidates = distinct_pool(rest.head(CANDIDATES), known.drop_nulls("label"), Recipe())
            asked = choose_articles(_fit(known), candidates, 100)
        is_asked = pl.col("article_id").is_in(asked["article_id"].implode())
        known = known.with_columns(label=pl.when(is_asked).then(train["label"]).otherwise("label"))
    return _fit(known)


def _peers(train: pl.DataFrame, test: pl.DataFrame) -> list[float]:
    """The accuracy of a linear SVM on the labels, and of scikit-learn's self-training."""

    def spaced(rows: pl.DataFrame) -> list[str]:
        pairs = ((text, np.cumsum([0, *n])) for text, n in rows["text", "lengths"].iter_rows())
        return [" ".join(map(text.__getitem__, map(slice, at, at[1:]))) for text, at in pairs]

    options = {"ngram_range": (1, 2), "sublinear_tf": True}
    terms = make_union(
        TfidfVectorizer(token_pattern=r"\S+", **options),
        TfidfVectorizer(analyzer="char", preprocessor=lambda t: t.replace(" ", ""), **options),
    )
    labelled, classes = train.drop_nulls("label"), pl.Enum(test["label"].unique().sort())
    known, true = (t["label"].cast(classes).to_physical().cast(pl.Int64) for t in (train, test))
    svm = LinearSVC(C=0.5).fit(terms.fit_transform(spaced(labelled)), known.drop_nulls())
    of_svm = svm.score(terms.transform(spaced(test)), true)
    taught = SelfTrainingClassifier(MultinomialNB(alpha=0.1))
    taught.fit(terms.fit_transform(spaced(train)), known.fill_null(-1).to_numpy())
    return [of_svm, taught.score(terms.transform(spaced(test)), true)]
