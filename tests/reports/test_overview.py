import shutil
from datetime import date

import lxml.html
import polars as pl
from markdown_it import MarkdownIt
from reports.history import add_days, add_nights, night
from support import invented, run, without_labels, write_jsonl

from newsbayes.results.problems import Problem
from newsbayes.settings import load_settings
from newsbayes.steps.overview import overview_markdown, write_overview
from newsbayes.store.predictions import prediction_files, predictions
from newsbayes.store.workspace import Workspace


def page_of(root, problems=()):
    path = write_overview(Workspace.at(root), load_settings(root), problems)
    return lxml.html.fromstring(path.read_text("utf-8"))


def rows(page, table):
    cells = (row.xpath("td") for row in page.xpath(f"//table[{table}]/tr"))
    return [[cell.text_content().strip() for cell in row] for row in cells]


def score_day(root, day, articles):
    write_jsonl(root / "inbox" / f"{day}.jsonl", without_labels(articles))
    run("score", root, date=date(2025, 6, day))


def test_an_empty_workspace_has_an_overview(tmp_path):
    Workspace.at(tmp_path).create()
    assert "No model is live yet." in page_of(tmp_path).text_content()
    assert "No model is live yet" in overview_markdown(
        Workspace.at(tmp_path), load_settings(tmp_path)
    )


def test_its_figures_are_those_of_the_predictions_and_need_no_article(trained):
    score_day(trained, 1, invented(120, seed=1))
    storm = [{"body": "台风，" + row["body"]} for row in invented(30, 2, ["体育"], noise=0)]
    score_day(trained, 2, invented(80, seed=3) + storm)
    made = predictions(Workspace.at(trained)).collect()
    for folder in ("articles", "cache"):
        shutil.rmtree(trained / folder)
    page = page_of(trained)

    days = made.group_by("date").agg(pl.len(), pl.sum("needs_review")).sort("date", descending=True)
    expected = [[str(day), str(n), str(k), f"{k / n:.1%}"] for day, n, k in days.rows()]
    assert rows(page, "@class='days'") == expected
    labels = page.xpath("//table[@class='counts']//th/text()")[1:]
    shown = {
        (day, label, int(n))
        for day, *counts in rows(page, "@class='counts'")
        for label, n in zip(labels, counts, strict=True)
    }
    assert shown == set(made.group_by(pl.col("date").cast(str), "predicted").len().rows())
    words = {row[0]: row[-1] for row in rows(page, "@id='by-class'")}
    assert words.pop("体育").startswith("台风 ")
    assert not any(words.values())


def test_only_reports_that_exist_are_linked(trained):
    add_nights(Workspace.at(trained), [night(3), night(2, accuracy=None, macro_f1=None)])
    page = page_of(trained)
    links = {link for link in page.xpath("//a/@href") if not link.startswith("#")}
    assert [(trained / "reports" / link).is_file() for link in links] == [True]
    newest, held_back = rows(page, "@class='nights'")[:2]
    assert newest[0] == "2025-06-28 02:00"  # in the schedule's zone
    assert newest[-2:] == ["–", "–"]
    assert "Was held back" in held_back[1]
    assert "0.850" in held_back[1]


def test_a_damaged_part_is_named_and_the_rest_is_shown(trained):
    add_days(Workspace.at(trained), ["体育"], days=1, articles=5)
    file = prediction_files(Workspace.at(trained))[0]
    file.write_bytes(b"torn")
    text = page_of(trained).text_content()
    assert file.name in text
    assert "Open its report" in text
    assert "Nothing needs a person" not in text


def test_a_year_of_fifty_classes_is_under_two_megabytes(trained):
    workspace = Workspace.at(trained)
    add_days(workspace, [f"名称相当长的新闻类别{n}" for n in range(50)], days=370, articles=600)
    add_nights(workspace, map(night, reversed(range(365))))
    page = page_of(trained)
    assert (trained / "reports" / "index.html").stat().st_size < 2_000_000
    assert (len(rows(page, "@class='days'")), len(rows(page, "@id='by-class'"))) == (366, 50)
    assert len(rows(page, "@class='nights'")) >= 365


def test_hostile_names_stay_text(trained):
    attack = '"><img src=x onerror=a()>![a](//h/a.png)|{{1}}{0}'
    workspace, settings = Workspace.at(trained), load_settings(trained)
    add_days(workspace, [attack], days=2, articles=5)
    add_nights(workspace, [night(3, reasons=(attack,))])
    problems = [Problem(kind="unread_file", subject=attack, message=attack, command=attack)]
    page = page_of(trained, problems)
    assert not page.xpath("//@onerror | //img[not(starts-with(@src, 'data:'))]")
    assert page.text_content().count(attack) == 5

    markdown = overview_markdown(workspace, settings, problems)
    digest = lxml.html.fromstring(MarkdownIt("commonmark").enable("table").render(markdown))
    assert not digest.xpath("//img | //a")  # this renderer refuses the charts' SVG
    assert attack in digest.xpath("//li/text()")
