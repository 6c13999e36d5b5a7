import json
import os
import random
from pathlib import Path

import pytest
from operating import TOKEN, alert_receiver
from support import (
    cli,
    configure,
    free_port,
    invented,
    snapshot,
    train,
    without_labels,
    write_jsonl,
)

from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.steps.alert import alert_urls


def alerting(*urls):
    return f"[alerts]\nurls = {json.dumps(urls)}\n"


def kept_by_prefect():
    """Logs, parameters, states, artifacts and events are all in its database."""
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    return b"".join(p.read_bytes() for p in Path(os.environ["PREFECT_HOME"]).glob("prefect.db*"))


def assert_secret_is_kept(workspace, *outputs):
    stored = snapshot(workspace)
    del stored["newsbayes.toml"]
    assert not [name for name, content in stored.items() if TOKEN.encode() in content]
    assert TOKEN.encode() not in kept_by_prefect()
    assert TOKEN not in "".join(outputs)


def test_drift_and_a_held_back_model_alert_but_a_good_night_does_not(server, trained, capfd):
    with alert_receiver() as (url, heard):
        configure(trained, alerting(url))
        assert train(trained).state == "Nothing new"
        assert heard == []

        one_sided = without_labels(invented(80, seed=1, labels=("体育",), noise=0))
        write_jsonl(trained / "inbox" / "day.jsonl", one_sided)
        assert launch("score", trained).state == "Drift"

        articles = invented(150, seed=2)
        labels = random.Random(0).sample([article["label"] for article in articles], 150)
        shuffled = [{**row, "label": label} for row, label in zip(articles, labels, strict=True)]
        write_jsonl(trained / "inbox" / "shuffled.jsonl", shuffled)
        assert train(trained).state == "Held back"

    drift, held_back = heard
    assert drift["title"] == "newsbayes score: Drift (workspace)"
    assert "体育 went from" in drift["message"]
    assert held_back["title"] == "newsbayes train: Held back (workspace)"
    assert f"newsbayes withdraw {trained}/inbox/shuffled.jsonl" in held_back["message"]
    assert_secret_is_kept(trained, *capfd.readouterr())


def test_a_failure_gets_past_urls_that_do_not_work_and_none_is_shown(server, tmp_path):
    with alert_receiver() as (url, heard):
        refused, nobody = f"{url}-old", f"json://127.0.0.1:{free_port()}/{TOKEN}"
        configure(tmp_path, alerting(refused, nobody, f"no-such-service://{TOKEN}", TOKEN, url))
        talkative = {
            "PREFECT_LOGGING_LEVEL": "DEBUG",
            "PREFECT_LOGGING_ROOT_LEVEL": "DEBUG",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "DEBUG",
        }
        done = cli("train", "--workspace", tmp_path, env=talkative)

    [alert] = heard
    assert alert["message"].startswith("Failed: No article has a label")
    for number in (1, 2, 3, 4):
        warning = f"did not get through to URL {number}"
        assert warning in done.stderr and warning.encode() in kept_by_prefect()
    assert_secret_is_kept(tmp_path, done.stdout, done.stderr)


def test_a_slip_in_another_setting_fails_the_night_and_alerts(server, tmp_path):
    from newsbayes.flows.train import train as scheduled

    with alert_receiver() as (url, heard):
        configure(tmp_path, "recipie = 'bayes'\n" + alerting(url))
        assert scheduled(tmp_path, return_state=True).is_failed()
    assert "Did you mean recipe?" in heard[0]["message"]


@pytest.mark.parametrize(
    ("toml", "variable"),
    [
        (f'[alerts]\nurls = "json://127.0.0.1/{TOKEN}"', None),
        (f'[alerts]\nurl = ["json://127.0.0.1/{TOKEN}"]', None),
        (f"[alerts]\nurls = [json://127.0.0.1/{TOKEN}]", None),
        (f'alerts = "json://127.0.0.1/{TOKEN}"', None),
        ("", f"json://127.0.0.1/{TOKEN}"),
    ],
    ids=["no list", "wrong key", "no quotes", "no table", "no JSON"],
)
def test_a_malformed_setting_is_not_quoted(server, tmp_path, monkeypatch, capfd, toml, variable):
    from newsbayes.flows.train import train as scheduled

    configure(tmp_path, toml)
    if variable:
        monkeypatch.setenv("NEWSBAYES_ALERTS__URLS", variable)
    error = scheduled(tmp_path, return_state=True).result(raise_on_failure=False)
    assert isinstance(error, UserError)
    assert not alert_urls(tmp_path)
    assert_secret_is_kept(tmp_path, str(error), *capfd.readouterr())
