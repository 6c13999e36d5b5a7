"""A report describes the model that it names, and what it asks for has the effect that it says."""

import shlex
import shutil

import lxml.html
import openpyxl
import pytest
from evaluation.judging import Desk, news, vague
from support import command, configure, ending, invented, train, write_jsonl

from newsbayes.errors import UserError
from newsbayes.workspace.versions import read_out_of_fold

RECALL = '[targets]\nrecall = { "财经" = 0.95 }\n'


def test_scores_include_what_a_recall_target_claims(tmp_path):
    desk = Desk(tmp_path, news(30) + vague(10))
    desk.train()
    configure(desk.root, RECALL)
    result, summary = ending("train", desk.root)
    desk.train()
    judged = desk.judge()
    accuracy = (judged.decisions.predicted == judged.true).mean()
    assert accuracy != (judged.decisions.probabilities.argmax(axis=1) == judged.true).mean()

    stored = read_out_of_fold(desk.workspace, result.model_version)
    assert result.accuracy == desk.metrics["accuracy"]["value"] == pytest.approx(accuracy)
    assert (stored["label"] == stored["predicted"]).mean() == pytest.approx(accuracy)
    (target,) = (entry for entry in desk.metrics["targets"] if entry["label"])
    (line,) = (entry for entry in desk.metrics["classes"] if entry["label"] == "财经")
    assert line["recall"]["value"] == target["achieved"]["value"]
    assert result.promoted
    assert "The recall target of 0.95 for 财经" in "".join(summary.sections["In force"])

    # The gate compares what the models learned, whatever the targets make of it.
    configure(desk.root, RECALL + "accuracy = 0.9")
    gate = desk.train().gate
    assert gate.live_macro_f1 == gate.candidate_macro_f1


def test_a_remedy_is_tried_on_the_model_whose_report_offers_it(tmp_path):
    desk = Desk(tmp_path, invented(250, seed=1))
    live = desk.train()
    configure(desk.root, 'recipe = "paper"\n[paper]\nngrams = 1\nterms_per_class = 10\n')
    held = desk.train()
    assert (held.state, held.live_version) == ("Held back", live.model_version)
    configure(desk.root, "")

    result = desk.trial(shutil.copy(desk.out / "recipe.toml", tmp_path))
    stored = read_out_of_fold(desk.workspace, held.model_version)
    stored = stored.filter(stored["fold"] >= 3)
    assert result.accuracy.before == pytest.approx((stored["label"] == stored["predicted"]).mean())
    assert (result.state, result.model_version) == ("Gain", held.model_version)
    assert desk.trial("ngrams.toml").accuracy.before == result.accuracy.before

    gone = tmp_path / "gone.toml"
    gone.write_text((desk.out / "recipe.toml").read_text().replace(held.model_version, "paper-0"))
    with pytest.raises(UserError, match="paper-0, which this workspace does not keep"):
        desk.trial(gone)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_tick_upholds_a_doubtful_label_which_then_leaves_the_list(tmp_path, language):
    flipped = [row | {"label": "财经"} for row in news(4, ["体育"], seed=2)]
    desk = Desk(tmp_path, flipped + news() + vague(3), f'language = "{language}"')
    desk.train()

    def labels():
        return desk.plan().labels["label"].to_list()

    before, doubtful = labels(), desk.table("doubtful")["article_id"].to_list()
    assert len(doubtful) >= 2
    book = openpyxl.load_workbook(desk.out / "review.xlsx")
    for row in book.worksheets[0].iter_rows(min_row=3):
        row[1].value = "✓"
    book.save(tmp_path / "review.xlsx")
    desk.ingest(tmp_path / "review.xlsx")
    report = desk.train().report
    assert labels() == before
    assert desk.table("doubtful")["article_id"].to_list() == doubtful[:1]
    assert desk.train().report == report


def shown(workspace):
    page = lxml.html.fromstring((workspace / "reports" / "index.html").read_text("utf-8"))
    return command("status", "-w", workspace)[1], page.text_content()


def test_settings_for_one_training_are_named_and_can_be_kept(tmp_path):
    root, snippet = tmp_path / "w", tmp_path / "study.toml"
    configure(root, "# Mine\n[paper]\nterms_per_class = 500\n")
    snippet.write_text('recipe = "paper"\n[paper]\nngrams = 1\n')
    paths = [write_jsonl(tmp_path / "news.jsonl", news(10))]
    result, summary = ending("train", root, paths=paths, settings_file=snippet)
    for text in (summary.text(), *shown(root)):
        assert 'paper.ngrams = 1, recipe = "paper"' in text
        assert "newsbayes models keep" in text

    assert command(*shlex.split(summary.steps[-1].command)[1:])[0] == 0
    again, summary = ending("train", root)
    assert (again.state, again.model_version) == ("Nothing new", result.model_version)
    assert not any("models keep" in text for text in (summary.text(), *shown(root)))
    assert "# Mine" in (root / "newsbayes.toml").read_text()


def test_a_target_is_said_to_wait_until_a_model_has_it(tmp_path):
    root, waiting = tmp_path / "w", 'not in force: targets.recall."财经" = 0.95'
    train(root, write_jsonl(tmp_path / "news.jsonl", news(10)))
    assert "not in force" not in shown(root)[0]
    configure(root, RECALL)
    _result, summary = ending("score", root)
    assert all(waiting in text for text in (summary.text(), *shown(root)))
    train(root)
    for text in shown(root):
        assert "not in force" not in text
        assert "Recall of 财经 0.95" in text
