"""The demo's first day: a model of the sample with its labels hidden."""

import json
from importlib.resources import files

from newsbayes.i18n import _
from newsbayes.models.in_memory import fit_texts
from newsbayes.models.recipes import Recipe
from newsbayes.text.normalise import article_text
from newsbayes.text.spec import TextSpec
from newsbayes.text.word_lists import default_stop_words

KEYWORDS = {
    "汽车": ("车型",),
    "娱乐": ("电影", "演员"),
    "军事": ("部队", "演习"),
    "体育": ("比赛", "联赛"),
    "科技": ("芯片", "手机"),
}


def first_day() -> str:
    """The words that each class draws from its keywords alone, and how often the model is right."""
    lines = (files("newsbayes.demo") / "labelled.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    texts = [article_text(row["title"], row["body"]) for row in rows]
    spec = TextSpec(stop_words=default_stop_words())
    model = fit_texts(texts, [None] * len(texts), Recipe(), spec, keywords=KEYWORDS).model
    pairs = zip(model.predict(texts), rows, strict=True)
    right = sum(found.predicted == row["label"] for found, row in pairs)
    opening = _(
        "With the labels hidden, a few keywords under [classes] file {right} of the {articles} "
        "articles rightly. Each class's keywords, and the words that it drew:"
    ).format(right=right, articles=len(rows))
    drawn = model.card.pool.classes if model.card.pool else ()
    words = (f"  {' '.join(entry.keywords)} → {' '.join(entry.words[:8])}" for entry in drawn)
    return "\n".join([opening, *words, _("Now with the labels:")])
