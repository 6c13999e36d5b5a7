import shutil
from datetime import date, timedelta

import lxml.html
import openpyxl
import polars as pl
from markdown_it import MarkdownIt
from newsroom import Newsroom, feed_table
from reports.history import add_days, add_nights, night
from support import command, invented, run, without_labels, write_jsonl

from newsbayes.labels.editing import rename
from newsbayes.operations.overview import overview_markdown, write_overview
from newsbayes.reports.overview import ModelRow, Overview, overview_page
from newsbayes.results.audit import Accuracy, Audit, ProductionAccuracy
from newsbayes.results.problems import Problem
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files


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


def test_its_figures_are_those_of_the_feed_and_need_no_article(trained):
    score_day(trained, 1, invented(120, seed=1))
    storm = [{"body": "台风，" + row["body"]} for row in invented(30, 2, ["体育"], noise=0)]
    score_day(trained, 2, invented(80, seed=3) + storm)
    feed = feed_table(Workspace.at(trained)).rename({"predicted_on": "date"})
    made = feed.drop_nulls("predicted").unique("article_id")
    for folder in ("articles", "cache/tokens"):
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


def test_an_audit_shows_as_accuracy_in_production(trained, tmp_path):
    score_day(trained, 1, invented(60, seed=1))
    book = tmp_path / "audit.xlsx"
    command("review", "--audit", 20, "--output", book, "--workspace", trained)
    workbook = openpyxl.load_workbook(book)
    head, *drawn = workbook.worksheets[0].iter_rows()
    column = {cell.value: number for number, cell in enumerate(head)}
    for row in drawn[:15]:
        row[column["confirmed"]].value = "✓"
    for row in drawn[15:]:
        is_sport = row[column["predicted"]].value == "体育"
        row[column["corrected_label"]].value = "军事" if is_sport else "体育"
    workbook.save(book)
    run("ingest", trained, paths=[book])
    (audit,) = rows(page_of(trained), "@id='audits'")
    assert audit[1:3] == ["20", "0.750 0.531–0.888"]


def test_a_damaged_part_is_named_and_the_rest_is_shown(trained):
    add_days(Workspace.at(trained), ["体育"], days=1, articles=5)
    file = prediction_files(Workspace.at(trained))[0]
    file.write_bytes(b"torn")
    text = page_of(trained).text_content()
    assert file.name in text
    assert "Open its report" in text
    assert "Nothing needs a person" not in text


def test_a_year_of_fifty_classes_is_under_two_megabytes():
    days = pl.select(date=pl.date_range(date(2024, 6, 1), date(2025, 6, 30)))
    labels = pl.DataFrame({"label": [f"名称相当长的新闻类别{n}" for n in range(50)]})
    counts = days.join(labels, how="cross").with_columns(
        articles=1_000 + pl.int_range(pl.len()) % 997, needs_review=100
    )
    words = labels.join(pl.DataFrame({"word": ["上升词语"] * 8, "articles": 10}), how="cross")
    shown = {"time", "version", "articles", "accuracy", "macro_f1", "state", "reasons"}
    nights = [
        ModelRow(link=entry.report, **entry.model_dump(include=shown))
        for entry in map(night, reversed(range(395)))
    ]
    share = Accuracy(articles=1_000, accuracy=0.9, low=0.88, high=0.92)
    audits = tuple(Audit(date=day, all=share, accepted=share, drawn=1_000) for day in days["date"])
    production = ProductionAccuracy(audit=audits[-1], audits=audits, later_labels_by_day=audits)
    now = nights[-1].time
    html = overview_page(
        Overview("news", now, (), 0.95, nights[-1], nights, counts, production, (now.date(), words))
    )
    assert len(html.encode()) < 2_000_000
    page = lxml.html.fromstring(html)
    tables = ("@class='days'", "@class='nights'", "@id='by-class'")
    assert [len(rows(page, table)) for table in tables] == [366, 366, 50]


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
    assert attack in digest.xpath("//p/text()")[1] and f"{attack}\n" in digest.xpath(
        "//code/text()"
    )


def counts_shown(root):
    page = page_of(root)
    labels = page.xpath("//table[@class='counts']//th/text()")[1:]
    return {
        day: {label: int(n) for label, n in zip(labels, counts, strict=True) if int(n)}
        for day, *counts in rows(page, "@class='counts'")
    }


def test_earlier_days_are_counted_under_todays_names(trained):
    room = Newsroom(trained)
    for day in (1, 2):
        room.arrive(without_labels(invented(40, day)))
        room.score(date(2025, 6, day))
    before = counts_shown(trained)
    rename(room.store, "体育", "运动")
    rename(room.store, "军事", "科技")
    for counts in before.values():
        counts |= {"运动": counts.pop("体育"), "科技": counts["科技"] + counts.pop("军事")}
    assert counts_shown(trained) == before


def test_labelled_articles_count_on_the_day_that_they_came_and_on_no_other(trained):
    room = Newsroom(trained)
    file = room.arrive(invented(30, 1, ["体育", "军事"], noise=0))
    ((day, counts),) = counts_shown(trained).items()
    assert counts == {"体育": 15, "军事": 15}

    room.withdraw(file)
    room.withdraw("sample.jsonl")  # what the first model was trained on
    room.arrive(without_labels(invented(7, 2)))
    room.score(date.fromisoformat(day) + timedelta(1))
    assert [sum(counts.values()) for counts in counts_shown(trained).values()] == [7, 30]
