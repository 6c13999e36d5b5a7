from datetime import date, timedelta

import pytest
from support import invented, problems, run, train, without_labels, write_jsonl

DAY = date(2026, 3, 1)


@pytest.fixture
def workspace(tmp_path):
    train(tmp_path / "w", write_jsonl(tmp_path / "archive.jsonl", invented(400, seed=0)))
    return tmp_path / "w"


def batch(workspace, day, count, seed, **options):
    rows = without_labels(invented(count, seed, **options))
    write_jsonl(workspace / "inbox" / f"{seed}.jsonl", rows)
    return run("score", workspace, date=DAY + timedelta(day))


def drifts(workspace):
    return "drift" in [problem["kind"] for problem in problems(workspace)]


def test_drift_is_judged_on_the_day_and_not_on_a_batch(workspace):
    cars = {"labels": ["汽车"], "noise": 0}
    batch(workspace, 0, 200, seed=1)
    result = batch(workspace, 0, 40, seed=2, **cars)
    assert result.state == "Scored" and not drifts(workspace)
    shares = {each.label: each.share for each in result.drift.class_shares}
    assert shares["汽车"] == pytest.approx(80 / 240, abs=0.05)

    # A day that has only begun is filled up with the one before.
    assert batch(workspace, 1, 40, seed=3, **cars).state == "Scored"
    assert batch(workspace, 1, 200, seed=4, **cars).state == "Drift"
    batch(workspace, 1, 10, seed=5)
    assert drifts(workspace)
