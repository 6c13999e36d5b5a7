"""The scripts that a competent user would write instead of using newsbayes.

    python benchmarks/peers.py NAME TRAIN.parquet TEST.parquet --output OUT.parquet

Each peer is the whole job: read the files (columns `text` and `label`), segment, train, predict.

    tutorial  jieba.cut, counts of the 25,000 commonest 1- and 2-grams, multinomial naive Bayes
    posseg    the same, on the nouns and verbs of jieba.posseg
    logreg    jieba.cut, sublinear TF-IDF, logistic regression
    svm       NFKC, rjieba, sublinear TF-IDF of word and character 1- and 2-grams, linear SVM
    fasttext  rjieba words, plus characters on short texts; the best of four settings on a
              held-out tenth of the training file (needs `pip install fasttext-wheel`)

OUT has one row per test row: `predicted`, and `confidence` (the top probability; null for svm).
Standard output is one JSON object: `articles`, the number of test texts; `predict_seconds`, the
time to segment, vectorise and predict them with the dictionary already loaded; `save_seconds`.
"""

# Libraries are imported where they are used, so that no peer is timed loading another's.

import argparse
import json
import logging
import multiprocessing
import pickle
import random
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

SHORT_TEXT, MUCH_TEXT = 100, 20_000_000  # characters
FASTTEXT_SETTINGS = (
    {"epoch": 10, "lr": 0.5, "wordNgrams": 1},
    {"epoch": 10, "lr": 0.5, "wordNgrams": 2},
    {"epoch": 25, "lr": 1.0, "wordNgrams": 1},
    {"epoch": 25, "lr": 1.0, "wordNgrams": 2},
)

# A segmenter returns a text's tokens joined by spaces.
Segmenter = Callable[[str], str]
Predictions = tuple[list[str], Sequence[float | None]]


def jieba_words(text: str) -> str:
    import jieba

    return " ".join(jieba.cut(text))


def jieba_nouns_and_verbs(text: str) -> str:
    import jieba.posseg

    return " ".join(word for word, tag in jieba.posseg.cut(text) if tag.startswith(("n", "v")))


def rjieba_normalised_words(text: str) -> str:
    import rjieba

    return " ".join(rjieba.cut(unicodedata.normalize("NFKC", text)))


def rjieba_words_and_characters(text: str) -> str:
    import rjieba

    tokens = rjieba.cut(text)
    if len(text) < SHORT_TEXT:
        tokens += list(text)
    # fastText reads one example a line, so no line break may survive.
    return " ".join(" ".join(tokens).split())


SEGMENTERS: dict[str, Segmenter] = {
    "tutorial": jieba_words,
    "posseg": jieba_nouns_and_verbs,
    "logreg": jieba_words,
    "svm": rjieba_normalised_words,
    "fasttext": rjieba_words_and_characters,
}


def load_dictionary(segmenter: Segmenter) -> None:
    logging.disable(logging.DEBUG)  # jieba narrates its start-up
    segmenter("加载词典")


@contextmanager
def segmenting(segmenter: Segmenter, workers: int) -> Iterator[Callable[[list[str]], list[str]]]:
    """Yield a function that segments texts. Its processes keep their dictionary between calls."""
    # Loading here first lets forked workers inherit the dictionary, and makes a missing package
    # an error: a pool whose initializer raises would restart its workers for ever.
    load_dictionary(segmenter)
    if workers == 1:
        yield lambda texts: [segmenter(text) for text in texts]
        return
    with multiprocessing.Pool(workers, load_dictionary, (segmenter,)) as pool:
        yield lambda texts: pool.map(segmenter, texts)


def without_spaces(document: str) -> str:
    return document.replace(" ", "").lower()


def build_pipeline(name: str, characters: int) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union

    # The default pattern drops one-character tokens, and many Chinese words are one character.
    tokens = r"\S+"
    if name == "logreg":
        from sklearn.linear_model import LogisticRegression

        return make_pipeline(
            TfidfVectorizer(token_pattern=tokens, sublinear_tf=True),
            LogisticRegression(C=10, max_iter=1000),
        )
    if name == "svm":
        from sklearn.svm import LinearSVC

        # Terms seen once help on little text, and on much they only cost time and memory.
        min_df = 2 if characters > MUCH_TEXT else 1
        shared = {"ngram_range": (1, 2), "sublinear_tf": True, "min_df": min_df}
        return make_pipeline(
            make_union(
                TfidfVectorizer(token_pattern=tokens, **shared),
                TfidfVectorizer(analyzer="char", preprocessor=without_spaces, **shared),
            ),
            LinearSVC(C=0.5, random_state=0),
        )
    from sklearn.naive_bayes import MultinomialNB

    # Raw counts of punctuation would drown the words.
    return make_pipeline(
        CountVectorizer(
            token_pattern=r"\w+" if name == "tutorial" else tokens,
            ngram_range=(1, 2),
            max_features=25_000,
        ),
        MultinomialNB(),
    )


class SklearnPeer:
    def __init__(self, name: str, documents: list[str], labels: list[str]) -> None:
        self.pipeline = build_pipeline(name, sum(map(len, documents))).fit(documents, labels)

    def predict(self, documents: list[str]) -> Predictions:
        if not hasattr(self.pipeline, "predict_proba"):
            return self.pipeline.predict(documents).tolist(), [None] * len(documents)
        probabilities = self.pipeline.predict_proba(documents)
        predicted = self.pipeline.classes_[probabilities.argmax(axis=1)]
        return predicted.tolist(), probabilities.max(axis=1).tolist()

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            pickle.dump(self.pipeline, file, pickle.HIGHEST_PROTOCOL)


class FastTextPeer:
    def __init__(self, documents: list[str], labels: list[str], threads: int) -> None:
        # Use fasttext-wheel 0.9.2. With few threads, fasttext 0.9.3 leaves most of its weights
        # uninitialised, and repeated training in one process can end in "Encountered NaN".
        import fasttext

        # Classes are numbered because a fastText label cannot hold a space.
        tags = {label: f"__label__{i}" for i, label in enumerate(sorted(set(labels)))}
        self.labels = {tag: label for label, tag in tags.items()}
        lines = [f"{tags[label]} {text}\n" for label, text in zip(labels, documents, strict=True)]
        random.Random(0).shuffle(lines)  # fastText learns in file order
        tenth = max(1, len(lines) // 10)

        with tempfile.TemporaryDirectory() as folder:

            def write(name: str, part: list[str]) -> str:
                path = Path(folder, name)
                path.write_text("".join(part), encoding="utf-8")
                return str(path)

            def train(path: str, settings: dict[str, float]) -> Any:
                return fasttext.train_supervised(path, thread=threads, verbose=0, **settings)

            held_out, rest = write("held_out", lines[:tenth]), write("rest", lines[tenth:])
            # Training on several threads is not repeatable, so the choice can vary between runs.
            # test() returns (examples, precision, recall); with one label each, both are accuracy.
            best = max(FASTTEXT_SETTINGS, key=lambda each: train(rest, each).test(held_out)[1])
            print(f"fastText settings: {best}", file=sys.stderr)
            self.model = train(write("all", lines), best)

    def predict(self, documents: list[str]) -> Predictions:
        # Under NumPy 2, fastText raises on a single string and gets every probability but the
        # top one wrong, so pass a list and ask for one label.
        tags, probabilities = self.model.predict(documents)
        # fastText adds 1e-5 to every probability, so one can exceed 1.
        confidence = [min(float(top[0]), 1.0) for top in probabilities]
        return [self.labels[top[0]] for top in tags], confidence

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=SEGMENTERS)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="Parquet file of predictions")
    parser.add_argument("--workers", type=int, default=2, help="processes (default: 2)")
    parser.add_argument("--save", type=Path, metavar="MODEL_FILE", help="write the fitted peer")
    arguments = parser.parse_args()
    if arguments.workers < 1:
        parser.error("--workers must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # The pool starts first: forking is unsafe once Arrow has started its reader threads.
    with segmenting(SEGMENTERS[arguments.name], arguments.workers) as segment:
        train = pq.read_table(arguments.train, columns=["text", "label"]).to_pydict()
        texts = pq.read_table(arguments.test, columns=["text"])["text"].to_pylist()

        documents = segment(train["text"])
        peer = (
            FastTextPeer(documents, train["label"], arguments.workers)
            if arguments.name == "fasttext"
            else SklearnPeer(arguments.name, documents, train["label"])
        )

        started = time.perf_counter()
        predicted, confidence = peer.predict(segment(texts))
        seconds = time.perf_counter() - started

    columns = {"predicted": predicted, "confidence": pa.array(confidence, pa.float64())}
    pq.write_table(pa.table(columns), arguments.output)
    started = time.perf_counter()
    if arguments.save:
        peer.save(arguments.save)
    saving = time.perf_counter() - started
    print(json.dumps({"articles": len(texts), "predict_seconds": seconds, "save_seconds": saving}))


if __name__ == "__main__":
    main()
