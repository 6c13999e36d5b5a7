"""Whatever happens to the files, the store agrees with a plain model after every step."""

import gzip
import json
import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from workspace.desk import Desk
from workspace.reference import Reference

from newsbayes.fingerprint import article_id
from newsbayes.labels.withdrawal import set_withdrawn
from newsbayes.operations.erasing.erase import erase
from newsbayes.operations.erasing.erasure import Selection

TEXTS = [f"第{number}条新闻的正文" for number in range(8)]
BY_ID = {article_id(text, ""): text for text in TEXTS}
LINES = st.lists(st.tuples(st.sampled_from(TEXTS), st.sampled_from("甲乙")), min_size=1, max_size=3)
PICK = st.integers(0, 11)


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.desk, self.model, self.numbers = Desk.at(self.folder), Reference(), count(1)
        self.inbox = self.desk.workspace.inbox

    def teardown(self):
        shutil.rmtree(self.folder)

    def fresh(self, suffix=".jsonl"):
        return f"f{next(self.numbers)}{suffix}"

    def pick(self, number, suffix=""):
        names = [name for name in self.model.files if name.endswith(suffix)]
        return names[number % len(names)]

    def write(self, name):
        lines = self.model.files[name].lines
        records = (dict(zip(("id", "text", "label"), line, strict=True)) for line in lines)
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
        (self.inbox / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    def grow(self, name, lines):
        self.model.append(name, tuple((next(self.numbers), *line) for line in lines))
        self.write(name)

    def relabelled(self, name, number):
        """The file's lines, one of which has a label that nobody has used."""
        lines = list(self.model.files[name].lines)
        living = [n for n, line in enumerate(lines) if line[1] not in self.model.erased]
        if living:
            place = living[number % len(living)]
            lines[place] = (*lines[place][:2], f"类{next(self.numbers)}")
            return tuple(lines)
        return None

    @initialize(lines=LINES)
    def start(self, lines):
        self.grow(self.fresh(), lines)

    @rule(lines=LINES)
    def new_file(self, lines):
        self.grow(self.fresh(), lines)

    @rule(file=PICK, lines=LINES)
    def append(self, file, lines):
        self.grow(self.pick(file, ".jsonl"), lines)

    @rule(file=PICK, line=PICK, undo=st.booleans())
    def rewrite(self, file, line, undo):
        name = self.pick(file, ".jsonl")
        before = self.model.files[name].lines
        if lines := self.relabelled(name, line):
            for version in (lines, before)[: 1 + undo]:
                self.model.rewrite(name, version)
                self.write(name)
                self.desk.read()

    @rule(file=PICK, line=PICK)
    def correct_in_a_second_file(self, file, line):
        if lines := self.relabelled(self.pick(file), line):
            self.model.correct(name := self.fresh(), lines)
            self.write(name)

    @rule(file=PICK)
    def copy(self, file):
        name = self.pick(file, ".jsonl")
        self.model.copy(name, to := self.fresh())
        shutil.copy(self.inbox / name, self.inbox / to)

    @rule(file=PICK)
    def rename(self, file):
        name = self.pick(file, ".jsonl")
        self.model.rename(name, to := self.fresh())
        (self.inbox / name).rename(self.inbox / to)

    @rule(file=PICK)
    def compress(self, file):
        self.model.copy(self.pick(file), to := self.fresh(".jsonl.gz"))
        self.write(to)

    @rule(file=PICK, lines=LINES, suffix=st.sampled_from([".jsonl", ".jsonl.gz"]))
    def rotate(self, file, lines, suffix):
        name = self.pick(file, ".jsonl")
        self.model.rename(name, to := self.fresh(suffix))
        self.write(to)
        self.grow(name, lines)

    @rule()
    def read_again(self):
        self.desk.read(again=True)

    @rule(file=PICK, withdrawn=st.booleans())
    def withdraw_or_restore(self, file, withdrawn):
        name = self.pick(file)
        (self.model.withdraw if withdrawn else self.model.restore)(name)
        set_withdrawn(self.desk.workspace, str(self.inbox / name), withdrawn=withdrawn)

    @precondition(lambda self: self.model.feed())
    @rule(row=PICK)
    def review(self, row):
        text = self.model.feed()[row % len(self.model.feed())][1]
        self.model.review(text, label := f"类{next(self.numbers)}")
        self.desk.review(self.fresh(), (text, label))

    @precondition(lambda self: self.model.feed())
    @rule(row=PICK)
    def erase(self, row):
        text = self.model.feed()[row % len(self.model.feed())][1]
        self.model.erased.add(text)
        erase(self.desk.workspace, Selection(ids=[article_id(text, "")]))

    @invariant()
    def agrees(self):
        self.desk.read()
        rows = self.desk.rows("source_id", "article_id")
        assert sorted((row, BY_ID[article]) for row, article in rows) == self.model.feed()
        assert self.desk.labels() == self.model.labels()
        assert self.desk.read().rows_read == 0


TestHistories = Histories.TestCase
TestHistories.settings = settings(
    derandomize=True,
    max_examples=8,
    stateful_step_count=15,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
