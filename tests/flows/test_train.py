import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from support import (
    cli_json,
    command,
    configure,
    invented,
    run,
    sample,
    snapshot,
    train,
    write_jsonl,
)

from newsbayes import load_model
from newsbayes.labels.withdrawal import set_withdrawn
from newsbayes.workspace.folder import Workspace

TEXTS = [row["body"] for row in invented(50, seed=99)]


def model_of(workspace, version):
    """Every byte that decides a prediction, the vocabulary, and the predictions themselves."""
    files = snapshot(workspace / "models" / version)
    arrays = {name: data for name, data in files.items() if name.endswith(".npy")}
    vocabulary = pl.read_parquet(workspace / "models" / version / "vocabulary.parquet").rows()
    return arrays, vocabulary, load_model(workspace, version=version).predict(TEXTS)


def test_only_new_articles_are_segmented(trained, tmp_path):
    again = train(trained)
    assert (again.state, again.segmented, again.promoted) == ("Nothing new", 0, False)

    more = train(trained, write_jsonl(tmp_path / "more.jsonl", invented(30, seed=1)))
    assert (more.state, more.segmented, more.counted, more.articles) == ("Promoted", 30, 30, 230)

    other = train(trained, recipe="paper")
    assert (other.segmented, other.counted) == (0, 230)


def test_the_vocabulary_opens_as_parquet(trained):
    vocabulary = pl.read_parquet(
        trained / "models" / load_model(trained).version / "vocabulary.parquet"
    )
    texts = [f"{row['title']} {row['body']}" for row in sample()]
    found = vocabulary.filter(view="char2", term="比赛").select("df", "count").rows()
    assert found == [(sum("比赛" in t for t in texts), sum(t.count("比赛") for t in texts))]


def test_incremental_equals_full(tmp_path):
    """Other order, shard size and workers; relabelling, a class that goes, pruning, sampling."""
    bounds = "[bounds]\nterms_per_view = 1500\nsample_articles = 150\n"
    bounds += "[text]\ndictionary = '../words.txt'\n"
    (tmp_path / "words.txt").write_text("新能源汽车 nz\n", "gb18030")
    articles = invented(300, seed=2)
    configure(tmp_path / "full", bounds)
    full = train(tmp_path / "full", write_jsonl(tmp_path / "all.jsonl", articles), workers=1)

    stepwise = tmp_path / "stepwise"
    configure(stepwise, f"{bounds}[storage]\nshard_chars = 3000")
    random.Random(0).shuffle(articles)
    mislabelled = [{**row, "label": "其他"} for row in articles[:20]]
    train(stepwise, write_jsonl(tmp_path / "a.jsonl", [*mislabelled, *articles[20:200]]), workers=2)
    train(stepwise, write_jsonl(tmp_path / "stray.jsonl", invented(40, seed=3)))
    set_withdrawn(Workspace.at(stepwise), "stray.jsonl", withdrawn=True)
    write_jsonl(tmp_path / "a.jsonl", articles[:200])
    last = train(stepwise, tmp_path / "a.jsonl", write_jsonl(tmp_path / "b.jsonl", articles[200:]))

    assert (last.segmented, last.model_version) == (100, full.model_version)
    assert last.counted < 200 and last.accuracy == full.accuracy
    assert model_of(stepwise, last.model_version) == model_of(tmp_path / "full", full.model_version)


def test_small_shards_are_compacted_and_stale_cache_is_cleared(trained, tmp_path):
    configure(trained, "[retention]\nmodels = 1\nreports = 1")
    days = [invented(10, seed=10 + day) for day in range(10)]
    for day, news in enumerate(days[:8]):
        run("ingest", trained, paths=[write_jsonl(tmp_path / f"{day}.jsonl", news)])
    train(trained)
    assert [shard.articles for shard in Workspace.at(trained).manifest().articles] == [200, 80]
    assert len(list((trained / "articles").iterdir())) == 2
    assert len(list((trained / "labels").iterdir())) <= 2

    train(trained, write_jsonl(tmp_path / "8.jsonl", days[8]))
    last = train(trained, write_jsonl(tmp_path / "9.jsonl", days[9]))
    assert (last.segmented, last.counted, last.articles) == (10, 10, 300)
    assert len(list(trained.glob("cache/tokens/*/*"))) == 4  # a shard each
    assert len(list(trained.glob("models/*/"))) == 3  # live, the one before, and the reference
    assert len(list(trained.glob("reports/train/*"))) == 1

    expected = model_of(trained, last.model_version)
    shutil.rmtree(trained / "cache")
    shutil.rmtree(trained / "models")
    assert command("check", "--repair", "-w", trained)[0] == 0
    assert model_of(trained, train(trained).model_version) == expected


def test_two_trainings_take_turns_while_scoring_goes_on(server, trained, tmp_path):
    write_jsonl(trained / "inbox" / "new.jsonl", [*invented(40, seed=5), *sample("unlabelled")])
    with ThreadPoolExecutor(3) as pool:
        runs = list(
            pool.map(lambda name: cli_json(name, "-w", trained), ["train", "train", "score"])
        )
    assert sorted(done["state"] for done in runs[:2]) == ["Nothing new", "Promoted"]
    assert runs[2]["scored"] == 20


@pytest.mark.parametrize("name", ["nbsvm", "paper"])
def test_every_recipe_keeps_targets_and_explains(tmp_path, name):
    configure(tmp_path / "w", '[targets]\nprecision = { "体育" = 0.9 }')
    result = train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", sample()), recipe=name)
    model = load_model(tmp_path / "w")
    assert result.model_version.startswith(name) and result.accuracy > 0.75
    assert [rule.label for rule in model.card.thresholds] == [None, "体育"]
    explanation = model.explain("球队在联赛决赛中夺冠")
    assert explanation.prediction.predicted == "体育" and explanation.terms[0].weight > 0


def test_a_baseline_is_reported_even_when_nothing_is_new(trained):
    models = snapshot(trained / "models")
    result = train(trained, baseline=True)
    assert result.state == "Nothing new" and snapshot(trained / "models") == models
    assert "Baseline: TF-IDF logistic regression" in Path(result.report).read_text("utf-8")


def test_a_model_that_learned_from_a_crawl_passes_between_prefects_tasks(server, trained):
    """Prefect walks a task's arguments, which calling it as a plain function does not."""
    news = [{"body": row["body"]} for row in invented(900, seed=1, noise=0.7)]
    write_jsonl(trained / "inbox" / "crawl.jsonl", news)
    assert cli_json("train", "-w", trained)["state"] == "Promoted"
    assert load_model(trained).card.seen and load_model(trained).card.crawl
    assert cli_json("score", "-w", trained)["scored"] == 900
