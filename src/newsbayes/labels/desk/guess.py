"""What the live model makes of an article."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.desk.search import Article
from newsbayes.models.model import Model
from newsbayes.text.normalise import article_text
from newsbayes.text.tokens import segment
from newsbayes.workspace.cache.desk_index import reading_index
from newsbayes.workspace.folder import Workspace

_LIKELIEST, _WORDS = 5, 6


@dataclass(frozen=True)
class Guess:
    """It has no confidence, which would tell a random draw from a doubtful article."""

    likeliest: list[str]
    """The guess is first."""
    words: list[str]
    """Those that spoke for it."""
    given: int = 1
    """How many of the likeliest make up the guess, where an article can have several classes."""


def guess(workspace: Workspace, model: Model, classes: ClassList, article: Article) -> Guess:
    """In today's classes. For the front of the queue the index has it ready."""
    query = "SELECT guess FROM guesses WHERE article_id = ? AND model_version = ?"
    with reading_index(workspace) as index:
        ready = index.execute(query, (article.article_id, model.version)).fetchone()
    text = article_text(article.title, article.body)
    made = (
        Guess(**json.loads(ready[0])) if ready else guesses(model, [text], [article.article_id])[0]
    )
    today = classes.today(model.classes)
    first, *others = (today[name] or classes.none for name in made.likeliest)
    names = dict.fromkeys([first, *(name for name in others if name != classes.none)])
    given = {first, *others[: made.given - 1]}.intersection(names)
    return Guess(list(names)[: max(_LIKELIEST, len(given))], made.words, len(given))


def guesses(model: Model, texts: Sequence[str], ids: Sequence[str]) -> list[Guess]:
    """In the model's own classes. Many texts cost little more than one."""
    tokens = segment(texts, model.card.text).with_columns(article_id=pl.Series(ids))
    decisions = model.classify(tokens)
    orders = np.argsort(-decisions.probabilities, axis=1, kind="stable")[:, : 2 * _LIKELIEST]
    found = model.evidence(tokens, decisions, top=5 * _WORDS)
    terms = dict(found.filter(pl.col("weight") > 0).group_by("row").agg("term").iter_rows())
    return [
        Guess(
            list(dict.fromkeys([*given, *(model.classes[place] for place in order)])),
            _words(terms.get(row, [])),
            len(given),
        )
        for row, (given, order) in enumerate(
            zip(model.table(decisions)["classes"], orders, strict=True)
        )
    ]


def _words(terms: list[str]) -> list[str]:
    """The leading terms that are no part of one another. Single characters come last."""
    words: list[str] = []
    for term in sorted(terms, key=lambda term: len(term) == 1):
        if " " not in term and not any(term in word or word in term for word in words):
            words.append(term)
    return words[:_WORDS]
