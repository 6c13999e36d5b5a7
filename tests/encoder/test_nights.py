"""An encoder in a workspace: what is embedded when, and the days on which it is not there."""

import sys
from types import SimpleNamespace

import polars as pl
import pytest
from support import command, configure, invented, problems, run, train, without_labels, write_jsonl

from newsbayes import NewsClassifier, load_model
from newsbayes.fingerprint import article_id
from newsbayes.operations.erasing.erase import erase
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.workspace.folder import Workspace

LABELLED, DAY = invented(300, 0), without_labels(invented(100, 1))


@pytest.fixture
def root(tmp_path, encoder):
    configure(tmp_path / "w", encoder.toml)
    write_jsonl(tmp_path / "w" / "inbox" / "labelled.jsonl", LABELLED)
    assert train(tmp_path / "w").embedded == len(encoder.read) == 300
    encoder.read.clear()
    return tmp_path / "w"


def cached(root):
    files = list(root.glob("cache/vectors/*/*"))
    return sorted(pl.concat(pl.read_parquet(file) for file in files)["article_id"])


def versions(root):
    made = pl.read_parquet(root / "predictions" / "*" / "*.parquet", hive_partitioning=False)
    return set(made["model_version"])


def test_no_article_is_embedded_twice_and_erasing_takes_its_vector(root, encoder):
    texts, labels = zip(*((row["body"], row["label"]) for row in LABELLED), strict=True)
    assert (
        NewsClassifier(encoder=encoder.folder).fit(texts, labels).model_.version
        == load_model(root).version
    )
    encoder.read.clear()
    write_jsonl(root / "inbox" / "day.jsonl", DAY)
    assert run("score", root).scored == 100
    asked = encoder.read.copy()
    assert 0 < len(asked) < 100
    assert (
        "The encoder was heard. The counts alone say" in command("explain", asked[0], "-w", root)[1]
    )

    encoder.read.clear()
    write_jsonl(root / "inbox" / "more.jsonl", invented(3, 2))
    night = train(root)
    assert (night.state, night.embedded, len(encoder.read)) == ("Promoted", 3, 3)
    assert night.encoder.accuracy_without < night.accuracy

    before, gone = cached(root), article_id("", LABELLED[0]["body"])
    erase(Workspace.at(root), Selection(ids=[gone]))
    assert gone in before and cached(root) == [kept for kept in before if kept != gone]
    assert (train(root).embedded, len(encoder.read)) == (0, 3)

    [file] = root.glob("cache/vectors/*/*")
    file.write_bytes(file.read_bytes()[:200] + bytes(50) + file.read_bytes()[250:-9])
    write_jsonl(root / "inbox" / "last.jsonl", invented(1, 3))
    assert train(root).embedded == 303


def test_without_its_weights_the_counts_score_and_train_alone(root, encoder, tmp_path):
    version = load_model(root).version
    encoder.folder.rename(tmp_path / "away")
    write_jsonl(root / "inbox" / "day.jsonl", DAY)
    assert run("score", root).scored == 100
    assert versions(root) == {f"{version}+counts"}
    [problem] = [found for found in problems(root) if found["kind"] == "no_encoder"]
    assert f"{encoder.folder} is not there" in problem["message"]

    (tmp_path / "away").rename(encoder.folder)
    assert run("score", root, again=True).rescored == 100
    assert versions(root) == {version}
    assert "no_encoder" not in [found["kind"] for found in problems(root)]

    encoder.folder.rename(tmp_path / "away")
    write_jsonl(root / "inbox" / "more.jsonl", invented(20, 2))
    night = train(root)
    assert (night.state, night.encoder) == ("Promoted", None)
    (tmp_path / "away").rename(encoder.folder)
    night = train(root)
    assert (night.state, night.embedded) == ("Promoted", 20)
    assert "no_encoder" not in [found["kind"] for found in problems(root)]


def test_a_failed_download_costs_neither_the_night_nor_a_better_live_model(root, monkeypatch):
    def snapshot_download(name, **options):
        raise ConnectionError("no route to the hub")

    hub = SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    configure(root, '[encoder]\nmodel = "some/other"')
    assert train(root).state == "Held back"
    [problem] = [found for found in problems(root) if found["kind"] == "no_encoder"]
    assert "no route to the hub" in problem["message"] and "HF_ENDPOINT" in problem["message"]


def test_the_report_offers_it_and_try_measures_it(tmp_path, encoder):
    night = train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", invented(400, 0)))
    [snippet] = (tmp_path / "w" / "reports").rglob("encoder.toml")
    snippet.write_text(snippet.read_text().replace("google-bert/bert-base-chinese", "../encoder"))
    trial = run("try_remedy", tmp_path / "w", settings_file=snippet)
    assert trial.accuracy.after > trial.accuracy.before
    assert load_model(tmp_path / "w").version == night.model_version
    assert train(tmp_path / "w", settings_file=snippet).embedded == 0
