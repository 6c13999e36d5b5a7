import hmac
import json
import random
import time
from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

import pytest
from apprise.plugins.dingtalk import NotifyDingTalk
from apprise.plugins.feishu import NotifyFeishu
from apprise.plugins.lark import NotifyLark
from apprise.plugins.wecombot import NotifyWeComBot
from operating import TOKEN, alert_receiver, alerting, stand_in
from support import configure, free_port, invented, run, sample, train, without_labels, write_jsonl
from typer.testing import CliRunner

from newsbayes.cli.serve import commands
from newsbayes.errors import UserError
from newsbayes.operations.alert import alert, alert_urls, fitted, remember_urls
from newsbayes.operations.problems import open_problems
from newsbayes.reports.summary import Link, Step, Summary
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

OVERVIEW = "http://desk:4200/reports/index.html"
LONG = Summary(
    "Held back",
    "新模型可能更差。",
    {"原因": [f"第 {number} 个文件的标签与正文不符。" for number in range(900)]},
    [Step("撤回：", "newsbayes withdraw 周五.jsonl")],
    links=[Link("Overview", OVERVIEW)],
)
ROBOTS = {
    "dingtalk": (NotifyDingTalk, "dingtalk://secret@t0ken/13800000000", "/{token}?id=1", 20_000),
    "wecombot": (NotifyWeComBot, "wecombot://t0ken", "/{key}", 2048),
    "feishu": (NotifyFeishu, "feishu://t0ken", "/{token}", 20_000),
}


@pytest.fixture
def workspace(tmp_path):
    (found := Workspace(tmp_path / "news")).create()
    return found


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robot_gets_what_fits_and_its_refusal_is_a_failure(name, workspace, monkeypatch, caplog):
    plugin, url, route, limit = ROBOTS[name]
    code, heard = 310000, []

    def answer(path, body):
        heard.append((path, body))
        return 200, json.dumps({"errcode": code, "code": code, "errmsg": path})

    configure(workspace.root, alerting(url))
    with stand_in(answer) as address:
        monkeypatch.setattr(plugin, "notify_url", f"http://{address}{route}")
        assert not alert("train", workspace, LONG)
        [problem] = open_problems(workspace)
        assert (problem.kind, problem.subject) == ("failed_alert", "URL 1")
        assert "errcode 310000" in problem.message
        assert "t0ken" not in problem.message + caplog.text

        code = 0
        assert alert("train", workspace, LONG)
        assert not open_problems(workspace)

    path, body = heard[-1]
    message = json.loads(body)
    text = message["content"]["text"] if name == "feishu" else message["text"]["content"]
    assert 0.85 * limit < len(text.encode() if name == "wecombot" else body) <= limit
    assert text.startswith("newsbayes train: Held back (news)\r\nHeld back: 新模型可能更差。")
    assert text.endswith(f"。\n…\n{OVERVIEW}") and path.startswith("/t0ken")
    if name == "dingtalk":
        assert {"id", "timestamp", "sign"} == set(parse_qs(urlsplit(path).query))
        assert message["at"]["atMobiles"] == ["13800000000"]


def signed_for_dingtalk(path, _body):
    """In the query: the secret signs the milliseconds, a line break and the secret."""
    (stamp,), (sign,) = map(parse_qs(urlsplit(path).query).get, ("timestamp", "sign"))
    expected = hmac.digest(b"SEC1", f"{stamp}\nSEC1".encode(), "sha256")
    return sign == b64encode(expected).decode() and abs(int(stamp) / 1000 - time.time()) < 3600


def signed_for_feishu(_path, body):
    """In the body: the seconds, a line break and the secret are the key that signs nothing."""
    stamp, sign = (json.loads(body).get(key, "0") for key in ("timestamp", "sign"))
    expected = hmac.digest(f"{stamp}\nSEC1".encode(), b"", "sha256")
    return sign == b64encode(expected).decode() and abs(int(stamp) - time.time()) < 3600


@pytest.mark.parametrize("form", ["SEC1@t0ken", "t0ken?secret=SEC1"])
@pytest.mark.parametrize(
    ("plugin", "route", "is_signed"),
    [
        (NotifyDingTalk, "/{token}", signed_for_dingtalk),
        (NotifyFeishu, "/{token}", signed_for_feishu),
        (NotifyLark, "/", signed_for_feishu),
    ],
)
def test_a_robot_accepts_the_signature(plugin, route, is_signed, form, workspace, monkeypatch):
    def answer(path, body):
        code = 0 if is_signed(path, body) and path.startswith("/t0ken") else 19021
        return 200, json.dumps({"errcode" if plugin is NotifyDingTalk else "code": code})

    with stand_in(answer) as address:
        monkeypatch.setattr(plugin, "notify_url", f"http://{address}{route}")
        for secret, is_accepted in (("SEC1", True), ("SEC2", False)):
            url = f"{plugin.secure_protocol}://{form.replace('SEC1', secret)}"
            configure(workspace.root, alerting(url))
            assert alert("train", workspace, LONG) == is_accepted


def test_a_cut_summary_fits_any_limit():
    wordy = Summary("Failed", "磁盘已满。" * 500, links=LONG.links)
    for limit in random.Random(0).sample(range(40, 5000), 30):
        for summary in (LONG, wordy):
            text = fitted("标题", summary, limit)
            assert len(f"标题\r\n{text}".encode()) <= limit
            assert text.startswith(summary.state)
    assert fitted("标题", LONG, 10**6) == LONG.text()


def test_drift_and_a_held_back_model_alert_but_a_good_night_does_not(trained):
    with alert_receiver() as (url, heard):
        configure(trained, alerting(url))
        assert train(trained).state == "Nothing new"
        assert heard == []

        one_sided = without_labels(invented(80, seed=1, labels=("体育",), noise=0))
        write_jsonl(trained / "inbox" / "day.jsonl", one_sided)
        assert run("score", trained).state == "Drift"

        articles = invented(150, seed=2)
        labels = random.Random(0).sample([article["label"] for article in articles], 150)
        shuffled = [{**row, "label": label} for row, label in zip(articles, labels, strict=True)]
        write_jsonl(trained / "inbox" / "shuffled.jsonl", shuffled)
        assert train(trained).state == "Held back"

    drift, held_back = heard
    assert drift["title"] == "newsbayes score: Drift (workspace)"
    assert "体育 went from" in drift["message"]
    assert held_back["title"] == "newsbayes train: Held back (workspace)"
    assert "shuffled.jsonl" in held_back["message"] and "newsbayes withdraw" in held_back["message"]


def test_the_test_command_names_each_url_that_fails_and_clears_it_later(workspace):
    def send():
        return CliRunner().invoke(commands, ["test-alert", "--json", "-w", str(workspace.root)])

    assert isinstance(send().exception, UserError)
    with alert_receiver() as (url, heard):
        configure(workspace.root, alerting(f"json://127.0.0.1:{free_port()}/{TOKEN}", url))
        done = send()
        assert (done.exit_code, json.loads(done.stdout)["delivered"]) == (1, [2])
        [problem] = open_problems(workspace)
        assert problem.subject == "URL 1" and "test-alert" in problem.command

        configure(workspace.root, alerting(url))
        assert send().exit_code == 0 and not open_problems(workspace)
    assert [alert["title"] for alert in heard] == ["newsbayes alert: Test (news)"] * 2


def test_only_urls_that_cannot_be_read_give_way_to_those_at_the_start(workspace, monkeypatch):
    def urls(toml):
        configure(workspace.root, toml)
        return [url.get_secret_value() for url in alert_urls(workspace)]

    monkeypatch.setenv("NEWSBAYES_URLS_AT_START", "[]")  # so that it is put back
    assert urls(alerting("json://old")) == ["json://old"]
    remember_urls(load_settings(workspace.root).alerts)
    assert urls("[alerts\n") == urls("[alerts]\nurl = []") == ["json://old"]
    assert urls("") == urls("[alerts]\ndigest = true") == []
    assert urls(f"recipie = 1\n{alerting('json://new')}digest = 'perhaps'") == ["json://new"]
    monkeypatch.setenv("NEWSBAYES_ALERTS__DIGEST", "true")
    assert urls(alerting("json://new")) == ["json://new"]
    monkeypatch.setenv("NEWSBAYES_ALERTS__URLS", '["json://secret"]')
    assert urls("[alerts\n") == ["json://secret"]


def test_the_digest_comes_once_a_day_if_it_is_asked_for(trained):
    write_jsonl(trained / "inbox" / "new.jsonl", sample("unlabelled"))
    with alert_receiver() as (url, heard):
        configure(trained, alerting(url))
        scored = run("score", trained)
        assert heard == []
        configure(trained, f"{alerting(url)}digest = true")
        (trained / "inbox" / "cut.parquet").write_bytes(b"PAR1")
        run("score", trained)
        run("score", trained)

    [digest] = [alert["message"] for alert in heard if "Digest" in alert["title"]]
    assert f": 20. Waiting for review: {scored.needs_review}." in digest.splitlines()[0]
    assert "cut.parquet" in digest and "index.html" in digest
    classes = digest.partition("Classes on")[2].split("\n\n")[0].splitlines()[1:]
    assert sum(int(line.split()[1]) for line in classes) == 20
