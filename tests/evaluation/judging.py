"""Train, evaluate and report as the flows do, but without Prefect."""

import json
import random

import polars as pl
from support import configure, write_jsonl

from newsbayes.ingest.options import ReadOptions
from newsbayes.settings import load_settings
from newsbayes.steps.estimate import Candidate
from newsbayes.steps.evaluate import judge, labelled_rows
from newsbayes.steps.ingest import ingest
from newsbayes.steps.label import label as label_piece
from newsbayes.steps.label import pieces, read_given
from newsbayes.steps.plan import Plan
from newsbayes.steps.report import write_error_report
from newsbayes.store.workspace import Workspace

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
    """A workspace with these articles in it."""

    def __init__(self, folder, articles, toml=""):
        self.folder, self.workspace = folder, Workspace.at(folder / "workspace")
        configure(self.workspace.root, toml)
        self.workspace.create()
        self.settings = load_settings(self.workspace.root)
        self.ingest(write_jsonl(folder / "news.jsonl", articles))

    def ingest(self, path):
        return ingest(self.workspace, [path], self.settings, ReadOptions())

    def plan(self, snippet=None):
        settings = load_settings(self.workspace.root, snippet=snippet)
        plan = Plan(self.workspace, self.workspace.manifest(), settings)
        for shard in plan.to_segment():
            plan.tokens().fill(shard.name)
        for part in plan.to_count():
            plan.counts().fill(part)
        for totals in plan.to_merge():
            totals.merge()
        return plan

    def train(self):
        self.candidate = Candidate(self.plan(), workers=1)
        return self.candidate.judged

    def given(self, articles):
        path = write_jsonl(self.folder / "given.jsonl", articles)
        return read_given([path], self.settings, ReadOptions())

    def evaluate(self, articles):
        self.train()
        self.candidate.save()
        model = self.candidate.model
        folder = self.workspace.models / model.version
        rows = labelled_rows(self.given(articles), model, {}, self.settings.limits.classes)
        return judge(model, folder, rows, [label_piece(part, folder) for part in pieces(rows)])

    def report(self, judged=None, **options):
        folder = self.workspace.reports / "report"
        report = write_error_report(
            judged or self.train(),
            folder,
            workspace=self.workspace,
            settings=self.settings,
            **options,
        )
        self.out, self.html = folder, report.page.read_text("utf-8")
        self.metrics = json.loads((folder / "metrics.json").read_text("utf-8"))
        return report

    def table(self, name):
        return pl.read_parquet(self.out / f"{name}.parquet")
