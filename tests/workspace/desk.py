"""A workspace with files beside it, and short ways to fill it and to look into it."""

import json

from support import write_jsonl

from newsbayes.fingerprint import article_id
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.rows import own_columns, rows

A, B, C = "球队夺冠", "股市上涨", "新车上市"


class Desk:
    def __init__(self, folder, name="work [1]"):
        self.folder, self.workspace = folder, Workspace.at(folder / name)

    @classmethod
    def at(cls, folder):
        desk = cls(folder)
        desk.workspace.create()
        return desk

    @property
    def settings(self):
        return load_settings(self.workspace.root)

    def read(self, *paths, again=False, **flags):
        return ingest(self.workspace, paths, self.settings, ReadOptions(**flags), again=again)

    def add(self, name, *rows):
        records = [{"text": text, "label": label} for text, label in rows]
        return self.read(write_jsonl(self.folder / name, records))

    def review(self, name, *rows):
        records = [{"article_id": article_id(t, ""), "corrected_label": c} for t, c in rows]
        return self.read(write_jsonl(self.folder / name, records))

    def append(self, name, *records):
        """Appends records, or raw text, to a file in the inbox."""
        lines = (
            r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) + "\n" for r in records
        )
        with (self.workspace.inbox / name).open("a", encoding="utf-8") as stream:
            stream.writelines(lines)
        return self.workspace.inbox / name

    def labels(self, mapping=None):
        """Each labelled article's text and its label."""
        manifest = self.workspace.manifest()
        found = effective_labels(self.workspace, manifest, ClassList(mapping=mapping or {}))
        texts = tables.articles(self.workspace, manifest).select("article_id", tables.ARTICLE_TEXT)
        return dict(found.join(texts.collect(), on="article_id").select("text", "label").rows())

    def rows(self, *columns):
        return rows(self.workspace, self.workspace.manifest()).select(columns).collect().rows()

    def cells(self):
        manifest = self.workspace.manifest()
        return own_columns(self.workspace, manifest, rows(self.workspace, manifest).collect())


def counts(result):
    return result.rows_read, result.added, result.updated, result.duplicates, result.rejected
