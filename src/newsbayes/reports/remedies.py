"""Remedies as files to apply. Settings come from the suggesting articles alone."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.evaluation import causes
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.export.files import write_table
from newsbayes.export.review import write_review
from newsbayes.models.intervals import wilson
from newsbayes.models.metrics import confusion
from newsbayes.reports.summary import command
from newsbayes.settings import Settings

_DICTIONARY_WORDS = 500
_REVIEW_ROWS = 1_000
_TANGLED = 0.1  # the share of two classes' articles that clearly go to the other one


@dataclass(frozen=True)
class Remedy:
    title: str
    reason: str  # plain text
    file: str
    snippet: str | None = None
    command: str | None = None


class Remedies:
    """Files are written into a draft, and named as they will be once that is `folder`."""

    def __init__(
        self, diagnosis: Diagnosis, settings: Settings, workspace: Path, folder: Path
    ) -> None:
        self._diagnosis, self._settings = diagnosis, settings
        self._workspace, self._folder = workspace, folder
        self._judged, self._card = diagnosis.judged, diagnosis.judged.card

    def write(self, draft: Path) -> list[Remedy]:
        remedies = [*self._review(draft), *self._samples(draft)]
        if self._diagnosis.errors.height:
            remedies += [*self._negations(), *self._label_map(), *self._recipes()]
            remedies += self._dictionary(draft)
        for remedy in remedies:
            if remedy.snippet:
                (draft / remedy.file).write_text(remedy.snippet, encoding="utf-8")
        return remedies

    def _review(self, draft: Path) -> Iterator[Remedy]:
        doubtful, conflicts = self._diagnosis.blamed_on(causes.DOUBTFUL), self._diagnosis.conflicts
        columns = ("predicted", pl.col("confidence").round(2), "excerpt", "file", "position")
        rows = pl.concat(
            part.select(pl.col("label").alias("given"), why.alias("why"), *columns, "article_id")
            for part, why in (
                (doubtful, pl.lit("doubtful")),
                (conflicts, "a copy has " + pl.col("other_labels").list.join(", ")),
            )
        ).unique("article_id", keep="first", maintain_order=True)
        if not rows.height:
            return
        file = "review.xlsx"
        write_review(rows.head(_REVIEW_ROWS), self._card.classes, draft / file)
        part = f"the first {_REVIEW_ROWS:,} of " if rows.height > _REVIEW_ROWS else ""
        reason = (
            f"The workbook holds {part}the {rows.height:,} articles whose label is doubtful or "
            "differs from a copy's. "
        )
        if self._judged.kind == "train":
            reason += "Fill in corrected_label where the label is wrong, and train with the file."
            again = command(self._workspace, "train", str(self._folder / file))
        else:
            reason += "These rows are not stored, so correct them at the file and position given."
            again = None
        yield Remedy("Review labels", reason, file, command=again)

    def _samples(self, draft: Path) -> Iterator[Remedy]:
        if not (thin := self._diagnosis.thin_classes):
            return
        file, enough = "samples-needed.csv", causes.enough_articles(self._judged)
        table = pl.DataFrame({"class": list(thin), "articles": list(thin.values())})
        write_table(table.with_columns(to_add=enough - pl.col("articles")), draft / file)
        named = ", ".join(f"{label} ({size:,} now)" for label, size in list(thin.items())[:10])
        reason = f"Bring these to {enough:,} articles, half the mean class: {named}."
        yield Remedy("Label more articles", reason, file)

    def _negations(self) -> Iterator[Remedy]:
        if lost := causes.stopped_negations(self._judged):
            words = sorted({*lost, *self._settings.text.keep_words})
            reason = f"The stop words remove {' '.join(lost)}, which can reverse a sentence."
            yield self._setting(
                "Keep negations", reason, "keep-words", "text", {"keep_words": words}
            )

    def _label_map(self) -> Iterator[Remedy]:
        judged, known = self._judged, len(self._card.classes)
        rows = self._diagnosis.suggesting["row"].to_numpy()
        matrix = confusion(judged.true[rows], judged.predicted[rows], len(judged.classes))
        support, matrix = matrix.sum(axis=1)[:known], matrix[:known, :known]
        tangled = wilson(np.triu(matrix + matrix.T, 1), support[:, None] + support)[0]
        if known < 3 or tangled.max() < _TANGLED:
            return
        pair = sorted(divmod(int(tangled.argmax()), known), key=self._card.class_sizes.__getitem__)
        small, large = (self._card.classes[index] for index in pair)
        # A label is mapped once, so those that reach the small class by the map must follow it.
        followers = [old for old, new in self._settings.labels.map.items() if new == small]
        reason = (
            f"Over {_TANGLED:.0%} of the articles of {small} and {large} go to the other class. "
            "Define the border between them or, if you can do without it, merge them. Merging "
            "raises accuracy even when nothing is learnt; the trial leaves that part out."
        )
        merged = dict.fromkeys([small, *followers], large)
        yield self._setting("Merge two classes", reason, "label-map", "labels.map", merged)

    def _dictionary(self, draft: Path) -> Iterator[Remedy]:
        own = self._card.text.dictionary
        found = self._diagnosis.cut_words.unique("word", keep="first", maintain_order=True)
        found = found.filter(~pl.col("word").is_in([entry.word for entry in own]))
        if not (found := found.head(_DICTIONARY_WORDS)).height:
            return
        lines = [f"{word} nz" for word in found["word"]]
        lines += [
            " ".join(f"{entry.word} {entry.frequency or ''} {entry.tag}".split()) for entry in own
        ]
        (draft / "dictionary.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        reason = (
            f"dictionary.txt adds {found.height:,} words that belong to one class and are cut "
            f"apart, such as {', '.join(found['pieces'].head(8))}. Delete what is no word. Such "
            f"cuts explain {self._diagnosis.cause_counts[causes.CUT.key]:,} of the "
            f"{self._diagnosis.errors.height:,} errors."
        )
        path = str(self._folder / "dictionary.txt")
        yield self._setting(
            "Keep domain words whole", reason, "dictionary", "text", {"dictionary": path}
        )

    def _recipes(self) -> Iterator[Remedy]:
        recipe = self._card.recipe
        words = recipe.paper.ngrams if recipe.name == "paper" else recipe.bayes.word_ngrams
        if words == 1:
            table, key = ("paper", "ngrams") if recipe.name == "paper" else ("bayes", "word_ngrams")
            reason = "Single words lose the phrases that tell close classes apart."
            yield self._setting("Count word pairs", reason, "ngrams", table, {key: 2})
        elif recipe.name != "paper" and (chars := recipe.bayes.char_ngrams) < 3:
            reason = "Longer runs of characters hold names that the segmenter does not know."
            yield self._setting(
                "Count longer terms", reason, "ngrams", "bayes", {"char_ngrams": chars + 1}
            )
        if stronger := {"paper": "bayes", "bayes": "nbsvm"}.get(recipe.name):
            reason = f"{stronger} is usually more accurate than {recipe.name}, and slower to train."
            yield self._setting("Use a stronger recipe", reason, "recipe", "", {"recipe": stronger})

    def _setting(
        self, title: str, reason: str, name: str, table: str, values: Mapping[str, object]
    ) -> Remedy:
        lines = [f"[{table}]"] if table else []
        lines += [f"{_key(key)} = {_toml(value)}" for key, value in values.items()]
        trial = command(self._workspace, "try", str(self._folder / f"{name}.toml"))
        return Remedy(title, reason, f"{name}.toml", "\n".join(lines) + "\n", trial)


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml(key)


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
