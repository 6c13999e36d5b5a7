import base64
import csv
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import lxml.html
import openpyxl
import polars as pl
import pytest
from evaluation.judging import TOPICS, WORDS_ONLY, Desk, news, vague
from markdown_it import MarkdownIt
from support import configure, run, without_labels

from newsbayes.evaluation.outlook import next_hundred
from newsbayes.reports.charts import line_chart
from newsbayes.text.tokens import segment
from newsbayes.workspace.registry import open_model

SVG_TEXT = "{http://www.w3.org/2000/svg}text"


def prose(page):
    return " ".join(page.body.xpath(".//text()[not(ancestor::script)]"))


def chart_texts(page):
    """Parsing proves that each chart is well-formed."""
    sources = [image.get("src") for image in page.iter("img")]
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    charts = [ElementTree.fromstring(base64.b64decode(s.partition(",")[2])) for s in sources]
    return {text.text for chart in charts for text in chart.iter(SVG_TEXT)}


@pytest.mark.parametrize("recipe", ["bayes", "nbsvm", "paper"])
def test_page_and_data_agree_in_every_recipe(tmp_path, recipe):
    desk = Desk(tmp_path, news(20) + vague(), f'recipe = "{recipe}"')
    judged = desk.judge()
    report = desk.report(judged)
    page, errors = lxml.html.fromstring(desk.html), desk.table("errors")

    assert desk.metrics["accuracy"]["value"] == pytest.approx(judged.card.scores.accuracy)
    assert desk.metrics["macro"]["f1"]["value"] == pytest.approx(judged.card.scores.macro_f1)
    confused = desk.table("confusion").filter(pl.col("label") != pl.col("predicted"))
    assert confused["articles"].sum() == errors.height > 0
    assert len(set(report.findings)) == 3
    assert tuple(page.xpath("//ol[@class='findings']/li/text()")) == report.findings
    assert set(TOPICS) <= chart_texts(page)

    rows = page.xpath("//*[@id='listed']/*[@class='error']")
    assert len(rows) == errors.height
    assert sum(bool(row.xpath(".//mark")) for row in rows) > 0.9 * len(rows)
    options = {option.get("value"): option.text for option in page.iter("option")}
    assert all(options[row.get("data-pair")].startswith(row.findtext(".//b")) for row in rows)
    for snippet in set(desk.out.glob("*.toml")) - {desk.out / "encoder.toml"}:  # needs the extra
        assert desk.plan(snippet).version != judged.card.version


def test_hostile_text_stays_text(tmp_path):
    names = [
        "<img src=x onerror=a()>",
        "![a](//h/a.png)|`b`",
        '"><script>a()</script>',
        "&lt;{{1}}{0}",
    ]
    renamed = dict(zip(TOPICS, names, strict=True))
    attack = '< script >![b](//h/b.png)| " onmouseover="a() &lt;b onclick=a()&gt; '
    articles = [
        row | {"body": attack + row["body"]}
        for row in news(10, neutral=40) + news(5, seed=1, on_topic=0, neutral=45)
    ]
    desk = Desk(tmp_path, articles)
    # Ingest strips tags from labels, but a stored model may have such classes.
    judged = desk.judge()
    card = judged.card.model_copy(update={"classes": tuple(map(renamed.get, judged.card.classes))})
    table = judged.table.with_columns(pl.col("label").replace(renamed))
    report = desk.report(replace(judged, card=card, table=table))

    page = lxml.html.fromstring(desk.html)
    assert len(page.xpath("//script")) == 2
    assert not page.xpath("//@*[starts-with(name(), 'on')]")
    assert not re.search("//|:", "".join(page.xpath("//a/@href")))
    assert all(name in page.text_content() for name in names)
    assert "![b](//h/b.png)" in page.text_content()
    assert set(names) <= chart_texts(page)

    digest = lxml.html.fromstring(MarkdownIt("commonmark").enable("table").render(report.markdown))
    assert not digest.xpath("//script | //img | //a")  # this renderer refuses the charts' SVG
    cells = digest.xpath("//td/text()")
    assert set(names) <= set(cells)
    assert any("![b](//h/b.png)" in cell for cell in cells)
    assert all(finding in digest.text_content() for finding in report.findings)


@pytest.mark.parametrize(
    ("articles", "errors"),
    [
        (news(20, ["体育", "财经"], on_topic=15, neutral=0), {0}),
        (news(20, ["体育", "财经"], on_topic=15, neutral=0) + news(1, ["科技"]), {1}),
        (news(1, ["体育", "财经"]), {0, 1, 2}),
    ],
    ids=["no errors", "a class of one", "two articles"],
)
def test_tiny_data(tmp_path, articles, errors):
    desk = Desk(tmp_path, articles)
    report = desk.report(with_baseline=True)
    assert desk.table("errors").height in errors
    assert len(report.findings) == 3
    assert "too few to trust" in desk.html
    assert not re.search(r"\b(nan|None|inf)\b", prose(desk.page))


def test_many_classes_keep_the_matrix_small(tmp_path):
    articles = [row | {"label": f"类{n % 45}"} for n, row in enumerate(news(30))]
    desk = Desk(tmp_path, articles, 'recipe = "paper"\n[bounds]\nsample_articles = 110')
    desk.report()
    page = lxml.html.fromstring(desk.html)
    assert len(page.xpath("//table[contains(@class, 'matrix')]/tbody/tr")) == 40
    assert len(desk.metrics["classes"]) == 45
    assert "They are a sample of the 120" in desk.html


def test_evaluate_reports_copies_unknown_labels_and_a_baseline_from_training(tmp_path):
    training = news(20)
    desk = Desk(tmp_path, training)
    # A regression that was fitted on this file would learn the swap, and get it right.
    swap = {"体育": "财经", "财经": "体育"}
    swapped = [row | {"label": swap[row["label"]]} for row in news(10, list(swap), seed=5)]
    desk.train()
    report = desk.evaluate(training[:20] + swapped + news(10, ["天气"]), baseline=True)
    assert desk.metrics["accuracy"]["value"] == 0.4
    assert desk.metrics["without_copies"]["accuracy"]["value"] == 0
    assert desk.metrics["baselines"]["logistic_regression"]["accuracy"]["value"] == 0.4
    assert desk.metrics["causes"]["thin_class"] == 10
    assert any("天气" in finding for finding in report.findings)


def misleading(subject):
    """A few articles of 科技 that lean to another subject, and so are errors of some confidence."""
    return [row | {"label": "科技"} for row in news(4, [subject], seed=8, on_topic=2, neutral=13)]


def test_targets_show_what_they_achieve_and_cost(tmp_path):
    toml = '[targets]\nprecision = { "体育" = 0.97, "军事" = 1.0 }\nrecall = { "财经" = 0.9 }'
    desk = Desk(tmp_path, news() + vague(20) + misleading("体育"), toml)
    judged = desk.judge()
    report = desk.report(judged)
    targets = {entry["label"]: entry for entry in desk.metrics["targets"]}

    for label, target in (("体育", 0.97), ("财经", 0.9)):
        entry = targets[label]
        assert entry["reachable"]
        assert entry["achieved"]["value"] >= target > entry["before"]
        assert entry["cost_after"] <= entry["cost_before"]
    decided = desk.candidate.model.table(judged.decisions).with_columns(judged.table["label"])
    kept = decided.filter(predicted="体育", label="体育", needs_review=False)
    assert targets["体育"]["cost_after"] == kept.height / 70
    assert (targets["军事"]["reachable"], targets["军事"]["cost_after"]) == (False, 0)
    assert any("军事 could not be reached" in finding for finding in report.findings)


def test_a_recall_target_that_costs_accuracy_is_named(tmp_path):
    desk = Desk(tmp_path, news() + vague(20), '[targets]\nrecall = { "财经" = 0.98 }')
    unseen = news(10, ["体育", "军事", "科技"], seed=5, on_topic=0, neutral=15)
    desk.train()
    report = desk.evaluate(unseen)
    assert "no more accurate than the baseline" in report.findings[0]
    assert "Without its recall targets it would have" in report.findings[0]


def test_a_targets_row_gives_the_threshold_in_force_and_what_scoring_does(tmp_path):
    """A lax precision target hides behind the accuracy target, and a strict one does not."""
    accuracy = "[targets]\naccuracy = 0.9\n"
    articles = news() + vague(20) + misleading("军事")
    desk = Desk(tmp_path, articles, accuracy + 'precision = { "体育" = 0.5, "军事" = 0.97 }')
    unseen = news(20, seed=5) + news(40, seed=6, on_topic=1, neutral=14) + vague(10, seed=7)

    def scored():
        desk.train()
        run("score_files", desk.root, paths=[desk.given(unseen)], output=tmp_path / "out.parquet")
        return pl.read_parquet(tmp_path / "out.parquet")

    def recall(rows, label):
        return rows.filter(label=label, predicted=label, needs_review=False).height / 70

    after = scored()
    desk.evaluate(unseen)
    targets = {entry["label"]: entry for entry in desk.metrics["targets"]}
    shown = {row[0].text: row for row in desk.page.xpath("//*[@id='targets']/tr")}
    configure(desk.root, accuracy)
    before = scored()

    assert targets["体育"]["threshold"] == targets[None]["threshold"] < targets["军事"]["threshold"]
    for label in ("体育", "军事"):
        target, predicted = targets[label], after.filter(predicted=label)
        assert predicted["needs_review"].equals(predicted["confidence"] < target["threshold"])
        costs = recall(before, label), recall(after, label)
        assert (target["cost_before"], target["cost_after"]) == costs
        row = shown[f"Precision of {label}"]
        assert row[2].text == f"{target['threshold']:.3f}"
        assert row[5].text_content() == "Recall {:.3f} → {:.3f}".format(*costs)


def test_sending_nearly_all_to_review_is_a_leading_finding(tmp_path):
    desk = Desk(tmp_path, news(60, on_topic=1, neutral=14) + vague(60), "[targets]\naccuracy = 1.0")
    report = desk.report()
    share = desk.candidate.judged.decisions.needs_review.mean()
    assert share > 0.9
    assert f"sends {share:.1%} of the labelled articles to review" in report.findings[0]


@pytest.mark.parametrize("toml", ["", WORDS_ONLY])
def test_marked_words_and_the_rest_add_up_to_the_decision(tmp_path, toml):
    desk = Desk(tmp_path, news(), toml)
    desk.train()
    long = news(3, ["体育"], seed=5, on_topic=60, neutral=60)
    wrong = [row | {"label": "财经"} for row in news(5, ["体育"], seed=4) + long]
    desk.evaluate(wrong)
    model = open_model(desk.workspace)
    logits = model.linear.logits(segment([row["body"] for row in wrong], model.card.text))[0]
    leads = logits[:, model.classes.index("体育")] - logits[:, model.classes.index("财经")]

    errors = desk.page.xpath("//*[@id='listed']/*[@class='error']")
    assert len(errors) == len(wrong)
    for error in errors:
        *parts, total = map(float, error.xpath(".//*[@class='sum']//small/text()"))
        position = int(error.find_class("place")[0].text.rpartition(" ")[2])
        assert sum(parts) == pytest.approx(total, abs=1e-6)
        assert total == pytest.approx(leads[position - 1], abs=0.0051)
        words = [term.text.strip() for term in error.find_class("term")[:-2]]
        assert set(words) == set(error.xpath(".//mark/text()"))
        assert min(map(len, words)) >= 2
        assert words[0] in TOPICS["体育"]


def test_an_evaluate_report_names_its_files_and_its_date(tmp_path):
    desk = Desk(tmp_path, news(10))
    desk.train()
    desk.evaluate(news(3, seed=5))
    assert desk.page.xpath("string(//*[@id='files']/li)") == f"{tmp_path / 'given.jsonl'} 12 rows"
    assert f"Written at {datetime.now(ZoneInfo('Asia/Shanghai')):%Y-%m-%d}" in desk.html


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_errors_position_is_the_row_that_a_spreadsheet_shows(tmp_path, suffix):
    desk, file = Desk(tmp_path, news(10)), tmp_path / f"given{suffix}"
    rows = [
        [row["body"].replace("，", "\n", 2), row["label"]] for row in news(3, seed=5, neutral=0)
    ]
    rows = [["body", "label"], *rows[:4], [], *rows[4:]]
    rows[8][1] = "体育"
    if suffix == ".csv":
        with file.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(file)
    desk.train()
    page = Path(run("evaluate", desk.root, paths=[file]).report)
    assert pl.read_parquet(page.with_name("errors.parquet"))["position"].to_list() == [9]
    assert f"{file.name}, row 9" in page.read_text("utf-8")


def test_few_labels_show_their_interval_and_what_more_would_bring(tmp_path):
    desk = Desk(tmp_path, news(5, on_topic=2))
    desk.report()
    card = desk.candidate.model.card
    interval, gain = card.scores.interval, next_hundred(card)
    assert f"95% interval {interval.low:.3f} to {interval.high:.3f}" in desk.html
    assert f"about {100 * gain.value:.1f} points" in desk.page.get_element_by_id("outlook").text


def test_a_model_without_labels_shows_what_each_class_drew(tmp_path):
    keywords = "".join(f'"{name}" = ["{words.split()[0]}"]\n' for name, words in TOPICS.items())
    crawl = without_labels(news(150))
    desk = Desk(tmp_path, crawl, f'[classes]\n{keywords}"天气" = ["台风"]')
    result = desk.train()
    assert "no accuracy is known yet" in result.findings[0]
    assert "too few unlabelled articles: 天气" in result.findings[1]
    assert desk.metrics["articles"] == 0
    assert not re.search(r"0\.000|\bnan\b|None", prose(desk.page).partition("What training")[0])

    drawn = {part.findtext(".//b"): part for part in desk.page.find_class("error")}
    for name, words in TOPICS.items():
        assert drawn[name].find_class("term")[0].text in words
        examples = drawn[name].xpath(".//li/text()")
        assert examples
        assert all(any(word in text for word in words.split()) for text in examples)
    assert set(desk.table("examples")["excerpt"]) >= set(examples)


def test_a_pool_beside_few_labels_leaves_the_evidence_whole(tmp_path):
    desk = Desk(tmp_path, news(8) + vague(2) + without_labels(news(150, seed=5)))
    desk.train()
    assert desk.page.xpath("//h2[@id='pool']")
    assert len(desk.page.xpath("//*[@class='sum']")) == desk.table("errors").height > 0


def test_labels_chosen_as_hard_are_left_out_of_every_figure(tmp_path):
    desk = Desk(tmp_path, news(20) + vague())
    judged = desk.judge()
    wrong = judged.true != judged.predicted
    is_hard = wrong & (wrong.cumsum() > 2)
    desk.report(replace(judged, table=judged.table.with_columns(is_hard=is_hard)))
    assert desk.table("errors").height == 2
    assert desk.table("confusion")["articles"].sum() == desk.metrics["articles"] == (~is_hard).sum()
    assert f"left out, {is_hard.sum()} in all" in desk.html

    report = desk.report(replace(judged, table=judged.table.with_columns(is_hard=True)))
    assert "none can measure the accuracy" in report.findings[0]


def test_the_digest_holds_the_confusion_matrix(tmp_path):
    desk = Desk(tmp_path, news(20) + vague())
    digest = lxml.html.fromstring(MarkdownIt().enable("table").render(desk.report().markdown))
    head, *rows = ([cell.text for cell in row] for row in digest.xpath("//table")[0].iter("tr"))
    cells = {
        (row[0], b, int(n)) for row in rows for b, n in zip(head[1:], row[1:], strict=True) if n
    }
    assert cells == set(desk.table("confusion").rows())


@pytest.mark.parametrize("points", [[], [(1, 0)], [(1, 0.5), (1, 0.5)], [(1e3, -2), (5e4, 1e-9)]])
@pytest.mark.parametrize("log_x", [False, True])
def test_a_chart_holds_any_points_inside_its_frame(points, log_x):
    svg = line_chart({"a\x00b": points}, x_label="x", y_label="y", title="题", log_x=log_x).svg
    chart = ElementTree.fromstring(svg)
    dots = [dot.attrib for dot in chart if dot.tag.endswith("circle")]
    assert len(dots) == len(points)
    assert all(0 < float(dot["cx"]) < float(chart.get("width")) for dot in dots)
    assert all(0 < float(dot["cy"]) < float(chart.get("height")) for dot in dots)
