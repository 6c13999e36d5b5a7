import json
import subprocess
import sys

import pytest
from support import sample

from newsbayes import UserError, load_model
from newsbayes.workspace.store import checksums

TEXTS = [f"{row['title']}\n{row['body']}" for row in sample("unlabelled")]


def test_a_prediction_does_not_depend_on_its_batch(trained):
    model = load_model(trained)
    together = model.predict(TEXTS)
    assert together == [model.predict([text])[0] for text in TEXTS]
    assert together == model.predict(TEXTS[::-1])[::-1]
    assert model.predict([]) == []


@pytest.mark.parametrize(
    "text", ["", "。。。", "zzqx wvvk", "魑魅魍魉饕餮", "zzqx wvvk qqpl xxjr mmzv 比赛 kkwq ppzx"]
)
def test_text_that_the_model_hardly_knows_needs_review(trained, text):
    (prediction,) = load_model(trained).predict([text])
    assert prediction.needs_review and prediction.confidence < 0.5


def test_an_explanation_names_the_terms_behind_the_prediction(trained):
    model = load_model(trained)
    text = "主队在联赛决赛中夺冠，教练称球员的防守是比赛关键"
    explanation = model.explain(text)
    assert explanation.prediction == model.predict([text])[0]
    assert explanation.prediction.predicted == "体育"
    assert {"比赛", "联赛", "球员", "决赛"} & {e.term for e in explanation.terms if e.weight > 0}
    assert all(
        e.term.replace(" ", "") in text.replace("，", ",") + text
        for e in explanation.terms
        if " " not in e.term
    )


def test_a_model_is_data_and_needs_no_prefect(trained):
    folder = trained / "models" / load_model(trained).version
    assert {path.suffix for path in folder.iterdir()} == {".npy", ".json", ".parquet"}
    script = (
        "import sys, newsbayes; model = newsbayes.load_model(sys.argv[1]);"
        "print(model.predict(['球队夺冠'])[0].predicted);"
        "assert not {'prefect', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, trained], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "体育\n")


def test_a_later_format_is_refused_not_misread(trained):
    card = trained / "models" / load_model(trained).version / "model.json"
    card.write_text(json.dumps({**json.loads(card.read_text("utf-8")), "format_version": 99}))
    checksums.write_list(card.parent)
    with pytest.raises(UserError, match="Upgrade newsbayes"):
        load_model(trained)


def test_one_string_is_not_taken_for_a_list_of_characters(trained):
    with pytest.raises(TypeError, match=r"\[text\]"):
        load_model(trained).predict("球队夺冠")
