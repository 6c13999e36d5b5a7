"""Two levels, a divided class and several classes, on the corpora that have them."""

import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, repeats, share, table
from peers import build_pipeline, rjieba_normalised_words
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from newsbayes import NewsClassifier
from newsbayes.models.metrics import calibration_error

# Model-written, from the children's names and the training file.
KEYWORDS = {
    "体育": {
        "中国足球": "中超 国足 足协",
        "国际足球": "英超 西甲 欧冠",
        "彩票": "双色球 大乐透 足彩",
        "户外": "登山 马拉松 徒步",
        "棋牌": "围棋 象棋 棋手",
        "篮球": "NBA CBA 篮板",
        "综合": "乒乓球 排球 羽毛球",
        "网球": "温网 澳网 大满贯",
    },
    "财经": {
        "保险": "保监会 寿险 保费",
        "信托": "信托公司 信托计划 受托人",
        "债券": "国债 债市 发债",
        "基金": "基金经理 公募 私募",
        "外汇": "汇率 欧元 美元指数",
        "期货": "合约 期价 持仓",
        "港股": "恒指 港元 港交所",
        "理财": "理财产品 理财师 储蓄",
        "美股": "纳斯达克 道指 标普",
        "股票": "A股 沪指 涨停",
        "银行": "银监会 存款 不良贷款",
        "黄金": "金价 盎司 白银",
    },
}
_LABELS_A_CHILD = 10


@benchmark(needs="duee", server=False)
def several_classes(corpora: Path) -> str:
    """Each fits on train.parquet and predicts test.parquet, in this process, on one core."""
    lines = []
    for name in ("duee", "fewfc"):
        train, test = _files(corpora / name)
        binarizer = MultiLabelBinarizer().fit(train["labels"].to_list())
        true, jobs = binarizer.transform(test["labels"].to_list()), ("svm", "bayes", "nbsvm")
        seconds, results = {job: [] for job in jobs}, {}
        for job in jobs * repeats():
            start = time.process_time()
            results[job] = _sets(job, train, test["text"].to_list(), binarizer)
            seconds[job].append(time.process_time() - start)
        for job, (given, confidence) in results.items():
            errors = ["–", "–"]
            if confidence is not None:
                by_class = map(calibration_error, confidence.T, true.T > 0)
                errors = map(
                    share, (calibration_error(confidence[given], true[given] > 0), max(by_class))
                )
            f1 = (
                share(f1_score(true, given, average=mean, zero_division=0))
                for mean in ("micro", "macro")
            )
            ratio = np.median(seconds[job]) / np.median(seconds["svm"])
            lines.append([name, job, *f1, *errors, f"{ratio:.2f}"])
    header = ["Corpus", "Model", "Micro F1", "Macro F1", "ECE of the classes given"]
    return table([*header, "ECE of the worst class", "CPU time, to the SVM's"], lines)


def _sets(
    job: str, train: pl.DataFrame, texts: list[str], binarizer: MultiLabelBinarizer
) -> tuple[np.ndarray, np.ndarray | None]:
    """Which classes each text is given, and the confidence in every class."""
    if job != "svm":
        fitted = NewsClassifier(job, workers=1).fit(train["text"], train["labels"].to_list())
        return binarizer.transform(fitted.predict(texts)) > 0, fitted.predict_proba(texts)
    vectors = build_pipeline("svm", 0)[0]
    svm = OneVsRestClassifier(LinearSVC(C=1, class_weight="balanced", random_state=0))
    known = vectors.fit_transform([*map(rjieba_normalised_words, train["text"])])
    svm.fit(known, binarizer.transform(train["labels"].to_list()))
    scores = svm.decision_function(vectors.transform([*map(rjieba_normalised_words, texts)]))
    return (scores > 0) | (scores == scores.max(axis=1, keepdims=True)), None


@benchmark(needs="sina_tree", server=False)
def two_levels(corpora: Path) -> str:
    train, test = _files(corpora / "sina_tree")
    made = _predictions(train["text"], train["label"], test, None)
    is_right = pl.when("needs_review").then("is_parent_right").otherwise("is_right")
    figures = made.select(
        pl.col("is_right", "is_parent_right").mean(),
        (~pl.col("needs_review")).mean(),
        pl.col("is_right").filter(~pl.col("needs_review")).mean().alias("accepted"),
        (~pl.col("parent_needs_review")).mean(),
        is_right.filter(~pl.col("parent_needs_review")).mean().alias("filed"),
    ).row(0)
    error = calibration_error(
        *(made[n].to_numpy() for n in ("parent_confidence", "is_parent_right"))
    )
    header = ["Child right", "Parent right", "Accepted", "Of that, right", "Filed at either level"]
    return table([*header, "Of that, right", "Parent's ECE"], [[*map(share, (*figures, error))]])


@benchmark(needs="sina_tree", server=False)
def divided_classes(corpora: Path) -> str:
    """Training has only the parents' labels, but for a few that keep their child's."""
    train, test = _files(corpora / "sina_tree")
    keywords = {
        f"{parent}/{child}": words.split()
        for parent, children in KEYWORDS.items()
        for child, words in children.items()
    }
    turn = pl.int_range(pl.len()).shuffle(seed=0).over("label")
    lines = []
    for labels in (0, _LABELS_A_CHILD):
        is_kept = pl.col("label").is_in(list(keywords)) & (turn < labels)
        given = train.select(pl.when(is_kept).then("label").otherwise(_parent("label"))).to_series()
        made = _predictions(train["text"], given, test, keywords | dict.fromkeys(KEYWORDS, ()))
        own = (made.filter(_parent("label") == parent)["is_right"].mean() for parent in KEYWORDS)
        lines.append([labels, *map(share, own)])
    return table(["Labels a child", *KEYWORDS], lines)


def _predictions(
    texts: pl.Series, labels: pl.Series, test: pl.DataFrame, keywords: dict | None
) -> pl.DataFrame:
    model = NewsClassifier(keywords=keywords).fit(texts, labels).model_
    return test.hstack(pl.DataFrame(model.predict(test["text"]))).with_columns(
        is_right=pl.col("predicted") == pl.col("label"),
        is_parent_right=pl.col("parent") == _parent("label"),
    )


def _parent(column: str) -> pl.Expr:
    return pl.col(column).str.split("/").list.first()


def _files(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    return pl.read_parquet(folder / "train.parquet"), pl.read_parquet(folder / "test.parquet")
