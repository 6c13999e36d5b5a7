"""Articles whose errors are known, and a workspace that trains and reports on them."""

import json
import random
from pathlib import Path

import lxml.html
import polars as pl
from support import configure, run, train, write_jsonl

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.settings import load_settings
from newsbayes.training.estimate import estimate
from newsbayes.training.plan import Plan
from newsbayes.training.report import report
from newsbayes.workspace.folder import Workspace

TOPICS = {
    "体育": "球队 比赛 冠军 教练 联赛 球员 进球 决赛 球迷 裁判",
    "财经": "股票 银行 利率 基金 投资 债券 贷款 汇率 利润 证券",
    "军事": "导弹 军队 演习 航母 战机 海军 部队 武器 士兵 坦克",
    "科技": "芯片 软件 手机 算法 网络 电脑 数据 程序 系统 屏幕",
}
NEUTRAL = "今天 记者 消息 表示 认为 情况 方面 问题 工作 进行 有关 目前 发现 继续 开始"
WORDS_ONLY = 'recipe = "paper"\n[paper]\nngrams = 1\nparts_of_speech = "all"\n'


def article(generator, label, *, on_topic=5, neutral=10, extra=()):
    words = generator.choices(TOPICS.get(label, NEUTRAL).split(), k=on_topic)
    words += [*generator.choices(NEUTRAL.split(), k=neutral), *extra]
    generator.shuffle(words)
    return {"body": "，".join(words), "label": label}


def news(each=50, labels=tuple(TOPICS), seed=0, **shape):
    """Articles that any recipe gets right."""
    generator = random.Random(seed)
    return [article(generator, label, **shape) for label in labels for _ in range(each)]


def vague(each=8, seed=1):
    """Articles of ordinary length that say nothing of their class: errors without a cause."""
    return news(each, seed=seed, on_topic=0, neutral=15)


class Desk:
    """A workspace with these articles in it. `out` is the folder of its latest report."""

    def __init__(self, folder, articles, toml=""):
        self.folder, self.workspace = folder, Workspace.at(folder / "workspace")
        self.root = self.workspace.root
        configure(self.root, f"workers = 1\n{toml}")
        self.workspace.create()
        self.settings = load_settings(self.root)
        self.ingest(write_jsonl(folder / "news.jsonl", articles))

    def ingest(self, path):
        return ingest(self.workspace, [path], self.settings, ReadOptions())

    def plan(self, snippet=None):
        return Plan.of(
            self.workspace, self.workspace.manifest(), load_settings(self.root, snippet=snippet)
        )

    def judge(self):
        """The out-of-fold results of a model that is not published."""
        self.candidate = estimate(self.plan(), 1)
        return self.candidate.judged

    def report(self, judged=None, with_baseline=False):
        written = report(self.workspace, self.settings, judged or self.judge(), with_baseline)
        self._open(written.page)
        return written

    def train(self, **parameters):
        result = train(self.root, **parameters)
        self._open(Path(result.report))
        return result

    def evaluate(self, articles, **parameters):
        result = run("evaluate", self.root, paths=[self.given(articles)], **parameters)
        self._open(Path(result.report))
        return result

    def trial(self, snippet, **parameters):
        return run("try_remedy", self.root, settings_file=self.out / snippet, **parameters)

    def given(self, articles):
        return write_jsonl(self.folder / "given.jsonl", articles)

    def table(self, name):
        return pl.read_parquet(self.out / f"{name}.parquet")

    def _open(self, page):
        self.out, self.html = page.parent, page.read_text("utf-8")
        self.page = lxml.html.fromstring(self.html)
        self.metrics = json.loads((self.out / "metrics.json").read_text("utf-8"))
