"""A workspace's days, played by its steps: rows arrive, are scored, corrected and handed back."""

import json
from dataclasses import replace
from datetime import date

import polars as pl
from support import invented, write_jsonl

from newsbayes.fingerprint import article_id
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.classes import ClassList
from newsbayes.labels.withdrawal import set_withdrawn
from newsbayes.operations.erasing.erase import erase
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.scoring.feed import open_feed, write_feed
from newsbayes.scoring.outdated import outdated_files
from newsbayes.scoring.score import score, score_again
from newsbayes.scoring.waiting import waiting_articles
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import editing_registry, live_version, open_model
from newsbayes.workspace.store import checksums


def crawl(count, seed, **options):
    """Unlabelled rows with ids."""
    rows = enumerate(invented(count, seed, **options))
    return [{"id": f"{seed}-{number}", "body": row["body"]} for number, row in rows]


def feed_table(workspace, classes=None, since=None):
    with open_feed(workspace, classes or ClassList(), since) as feed:
        return pl.concat(feed)


def publish_another(workspace, version="another", without=None):
    """Puts live a model that takes every class for the next one, and so is nearly always wrong."""
    store = Workspace.at(workspace)
    model = open_model(store)
    classes = (*model.classes[1:], model.classes[0])
    classes = tuple("另一类" if name == without else name for name in classes)
    card = model.card.model_copy(update={"version": version, "classes": classes})
    replace(model, card=card).save(store.model_folder(version))
    checksums.write_list(store.model_folder(version))
    with editing_registry(store) as registry:
        registry.versions.append(registry.versions[-1].model_copy(update={"version": version}))
        registry.promote(version)


class Newsroom:
    def __init__(self, workspace):
        self.store, self._files = Workspace.at(workspace), 0

    @property
    def settings(self):
        return load_settings(self.store.root)

    @property
    def classes(self):
        return ClassList.of(self.store, self.settings)

    def new_path(self, suffix):
        self._files += 1
        return self.store.root.parent / f"file-{self._files}{suffix}"

    def ingest(self, path):
        ingest(self.store, [path], self.settings, ReadOptions())
        return path

    def arrive(self, rows):
        return self.ingest(write_jsonl(self.new_path(".jsonl"), rows))

    def correct(self, body, label):
        return self.arrive([{"article_id": article_id("", body), "corrected_label": label}])

    def withdraw(self, path):
        set_withdrawn(self.store, str(path), withdrawn=True)

    def erase(self, source_id):
        erase(self.store, Selection(ids=[source_id]))

    def score(self, day=date(2026, 3, 1), again=False):
        version = live_version(self.store)
        for item in waiting_articles(self.store, self.classes):
            score(item, self.store, version, day)
        for item in outdated_files(self.store, version, None, None) if again else []:
            score_again(item, self.store, version)

    def feed(self, since=None):
        """The rows and the next cursor."""
        output = self.store.root.parent / "feed.jsonl"
        cursor = write_feed(self.store, self.settings, output, since).cursor
        return [json.loads(line) for line in output.read_text("utf-8").splitlines()], cursor
