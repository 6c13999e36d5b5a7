"""A replay with faults, in Chinese. tests/browser scans the pages."""

import re

import openpyxl
import pytest
from operating import alert_receiver, alerting
from support import command, configure, ending, invented, sample, without_labels, write_jsonl

from newsbayes import UserError

# Commands, flags, paths, column names and settings are the same in both languages.
_NOT_PROSE = re.compile(r"`[^`]*`|newsbayes [ -~]*|\S*[/_]\S*|--[\w-]+|\[\w+\]", re.ASCII)
_NAMES = re.compile("JSON Lines")


def english_in(text):
    prose = _NAMES.sub("，", _NOT_PROSE.sub("，", text))
    return re.findall(r"[A-Za-z]{2,}(?:,? [A-Za-z]{2,})+", prose)


def test_the_scan_finds_english_beside_commands():
    text = "请运行 `newsbayes status`，或查看 /srv/news 的 --dry-run。It went wrong."
    assert english_in(text) == ["It went wrong"]


def test_summaries_alerts_commands_and_workbooks_have_no_english_prose(tmp_path):
    workspace, texts = tmp_path / "workspace", []
    inbox = workspace / "inbox"

    def night(name, **parameters):
        summary = ending(name, workspace, **parameters)[1]
        texts.extend([summary.text(), summary.markdown()])
        return summary.state

    def say(*words):
        texts.append(command(*words, "-w", workspace)[1])
        assert texts[-1]

    with alert_receiver() as (url, heard):
        configure(workspace, f'language = "zh"\n{alerting(url)}digest = true\n')
        write_jsonl(inbox / "first.jsonl", [*sample(), *invented(300, seed=1)])
        assert night("train") == "Promoted"
        assert night("score") == "Nothing new"

        (inbox / "cut.parquet").write_bytes(b"PAR1 cut")
        write_jsonl(inbox / "noise.jsonl", [{"body": "！！"}, {"body": ""}])
        write_jsonl(
            inbox / "slip.jsonl", [{"body": "球队夺冠", "label": "体肓,汽车", "date": "昨"}]
        )
        wrong = [{**row, "label": "娱乐"} for row in invented(400, seed=2, labels=["体育"])]
        write_jsonl(inbox / "wrong.jsonl", wrong)
        write_jsonl(inbox / "day.jsonl", without_labels(invented(60, seed=3, labels=["汽车"])))
        assert night("train") == "Held back"
        assert night("score") == "Drift"
        night("evaluate", paths=[write_jsonl(tmp_path / "test.jsonl", invented(50, seed=4))])
        night("score_files", paths=[inbox / "day.jsonl"], output=tmp_path / "out.csv")
    for words in (
        "status",
        "files",
        "check",
        "models list",
        "explain 球队夺冠",
        "ingest --dry-run",
    ):
        say(*words.split())
    say("feed", "--output", tmp_path / "feed.csv")
    say("erase", inbox / "slip.jsonl")
    for number, flags in enumerate([[], ["--audit", 5], ["--learn"]]):
        say("review", *flags, "--output", file := tmp_path / f"{number}.xlsx")
        for sheet in openpyxl.load_workbook(file):
            texts += [sheet.title, *(str(cell) for row in sheet.values for cell in row)]
    with pytest.raises(UserError) as refusal:
        say("withdraw", "没有这个文件")

    assert len(heard) >= 3
    texts += [str(refusal.value), *(f"{alert['title']}\n{alert['message']}" for alert in heard)]
    assert {found for text in texts for found in english_in(text)} == set()
