import base64
import re
from xml.etree import ElementTree

import lxml.html
import polars as pl
import pytest
from evaluation.judging import TOPICS, Desk, news, vague
from markdown_it import MarkdownIt

from newsbayes.reports.charts import line_chart

SVG_TEXT = "{http://www.w3.org/2000/svg}text"


def chart_texts(page):
    """Parsing proves that each chart is well-formed."""
    sources = [image.get("src") for image in page.iter("img")]
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    charts = [ElementTree.fromstring(base64.b64decode(s.partition(",")[2])) for s in sources]
    return {text.text for chart in charts for text in chart.iter(SVG_TEXT)}


@pytest.mark.parametrize("recipe", ["bayes", "nbsvm", "paper"])
def test_page_and_data_agree_in_every_recipe(tmp_path, recipe):
    desk = Desk(tmp_path, news(20) + vague(), f'recipe = "{recipe}"')
    judged = desk.train()
    report = desk.report(judged)
    page, errors = lxml.html.fromstring(desk.html), desk.table("errors")

    assert desk.metrics["accuracy"]["value"] == pytest.approx(judged.card.scores.accuracy)
    assert desk.metrics["macro"]["f1"]["value"] == pytest.approx(judged.card.scores.macro_f1)
    confused = desk.table("confusion").filter(pl.col("label") != pl.col("predicted"))
    assert confused["articles"].sum() == errors.height > 0
    assert len(set(report.findings)) == 3
    assert tuple(page.xpath("//ol[@class='findings']/li/text()")) == report.findings
    assert set(TOPICS) <= chart_texts(page)

    rows = page.xpath("//*[@id='listed']/tbody/tr")
    assert len(rows) == errors.height
    assert all(row.xpath(".//*[contains(@class, 'term')]") for row in rows)
    options = {option.get("value"): option.text for option in page.iter("option")}
    assert all(options[row.get("data-pair")].startswith(row[0].text) for row in rows)
    for snippet in desk.out.glob("*.toml"):
        assert desk.plan(snippet).version != judged.card.version


def test_hostile_text_stays_text(tmp_path):
    names = [
        "<img src=x onerror=a()>",
        "![a](//h/a.png)|`b`",
        '"><script>a()</script>',
        "&lt;{{1}}",
    ]
    renamed = dict(zip(TOPICS, names, strict=True))
    attack = '< script >![b](//h/b.png) " onmouseover="a() &lt;b onclick=a()&gt; '
    articles = [
        {"body": attack + row["body"], "label": renamed[row["label"]]}
        for row in news(10, neutral=40) + news(5, seed=1, on_topic=0, neutral=45)
    ]
    desk = Desk(tmp_path, articles)
    report = desk.report()

    page = lxml.html.fromstring(desk.html)
    assert len(page.xpath("//script")) == 1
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
    assert not re.search(r"\b(nan|None|inf)\b", lxml.html.fromstring(desk.html).body.text_content())


def test_many_classes_keep_the_matrix_small(tmp_path):
    articles = [row | {"label": f"类{n % 40}"} for n, row in enumerate(news(30))]
    desk = Desk(tmp_path, articles, 'recipe = "paper"\n[bounds]\nsample_articles = 100')
    desk.report()
    page = lxml.html.fromstring(desk.html)
    assert len(page.xpath("//table[contains(@class, 'matrix')]/tbody/tr")) == 30
    assert len(desk.metrics["classes"]) == 40
    assert "They are a sample of the 120" in desk.html


def test_evaluate_reports_copies_unknown_labels_and_a_baseline_from_training(tmp_path):
    training = news(20)
    desk = Desk(tmp_path, training)
    # A regression that was fitted on this file would learn the swap, and get it right.
    swap = {"体育": "财经", "财经": "体育"}
    swapped = [row | {"label": swap[row["label"]]} for row in news(10, list(swap), seed=5)]
    judged = desk.evaluate(training[:20] + swapped + news(10, ["天气"]))
    report = desk.report(judged, with_baseline=True)
    assert desk.metrics["accuracy"]["value"] == 0.4
    assert desk.metrics["without_copies"]["accuracy"]["value"] == 0
    assert desk.metrics["baselines"]["logistic_regression"]["accuracy"]["value"] == 0.4
    assert desk.metrics["causes"]["thin_class"] == 10
    assert any("天气" in finding for finding in report.findings)


def test_targets_show_what_they_achieve_and_cost(tmp_path):
    toml = '[targets]\nprecision = { "体育" = 0.97, "军事" = 1.0 }\nrecall = { "财经" = 0.9 }'
    desk = Desk(tmp_path, news() + vague(20), toml)
    judged = desk.train()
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
    assert "军事 could not be reached" in report.findings[0]


def test_a_recall_target_that_costs_accuracy_is_named(tmp_path):
    desk = Desk(tmp_path, news() + vague(20), '[targets]\nrecall = { "财经" = 0.98 }')
    unseen = news(10, ["体育", "军事", "科技"], seed=5, on_topic=0, neutral=15)
    report = desk.report(desk.evaluate(unseen))
    assert "no more accurate than the majority class" in report.findings[0]
    assert "Without its recall targets it would have" in report.findings[0]


@pytest.mark.parametrize("points", [[], [(1, 0)], [(1, 0.5), (1, 0.5)], [(1e3, -2), (5e4, 1e-9)]])
@pytest.mark.parametrize("log_x", [False, True])
def test_a_chart_holds_any_points_inside_its_frame(points, log_x):
    svg = line_chart({"a\x00b": points}, x_label="x", y_label="y", title="题", log_x=log_x)
    chart = ElementTree.fromstring(svg)
    dots = [dot.attrib for dot in chart if dot.tag.endswith("circle")]
    assert len(dots) == len(points)
    assert all(0 < float(dot["cx"]) < float(chart.get("width")) for dot in dots)
    assert all(0 < float(dot["cy"]) < float(chart.get("height")) for dot in dots)
