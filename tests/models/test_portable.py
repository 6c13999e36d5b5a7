import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from support import command, command_json, invented

from newsbayes import UserError, load_model
from newsbayes.models import portable
from newsbayes.models.in_memory import fit_texts
from newsbayes.models.recipes import Recipe
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

TRAINING = invented(300, seed=1)
NEW = [article["body"] for article in invented(400, seed=2)]


def fitted(recipe):
    texts, labels = ([article[key] for article in TRAINING] for key in ("body", "label"))
    return fit_texts(texts, labels, Recipe(name=recipe), TextSpec()).model


@pytest.fixture(scope="module")
def model():
    return fitted("bayes")


def agreement(one, other):
    pairs = zip(one.predict(NEW), other.predict(NEW), strict=True)
    return np.mean([a.predicted == b.predicted for a, b in pairs])


def rewritten(data, change):
    """The file with `change` applied to its header, and its checksums right."""
    source, stream = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target:
        change(header := json.loads(source.read("newsbayes.json")))
        target.writestr("newsbayes.json", json.dumps(header))
        for name in source.namelist()[1:]:
            target.writestr(name, source.read(name))
    return stream.getvalue()


def test_an_exact_file_predicts_and_explains_exactly(model):
    opened = portable.from_bytes(portable.to_bytes(model, exact=True))
    assert opened.card == model.card
    assert opened.predict(NEW) == model.predict(NEW)
    assert opened.explain(NEW[0]) == model.explain(NEW[0])


@pytest.mark.parametrize("recipe", ["bayes", "nbsvm", "paper"])
def test_a_quantised_file_is_small_and_agrees(recipe):
    model = fitted(recipe)
    data = portable.to_bytes(model)
    opened = portable.from_bytes(data)
    assert len(data) < len(portable.to_bytes(model, exact=True)) * 0.7
    assert data == portable.to_bytes(model)
    assert agreement(model, opened) >= 0.99
    before, after = (one.explain(NEW[0], top=3).terms[0] for one in (model, opened))
    assert after.term == before.term and after.weight == pytest.approx(before.weight, rel=0.05)


def test_pruning_fits_a_size_and_keeps_the_terms_that_matter(model):
    half = len(portable.to_bytes(model)) // 2
    data = portable.to_bytes(model, most_bytes=half)
    assert 0.9 * half < len(data) <= half
    assert agreement(model, portable.from_bytes(data)) >= 0.9
    with pytest.raises(UserError, match="cannot be made as small as 100 bytes"):
        portable.to_bytes(model, most_bytes=100)


def test_a_pruned_model_does_not_find_ordinary_texts_unfamiliar(model):
    pruned = portable.from_bytes(
        portable.to_bytes(model, most_bytes=len(portable.to_bytes(model)) // 4)
    )
    assert pruned.classify(segment(NEW, model.card.text)).unfamiliar.mean() < 0.05


def test_the_file_holds_no_training_text(model):
    archive = zipfile.ZipFile(io.BytesIO(portable.to_bytes(model)))
    content = b"".join(map(archive.read, archive.namelist()))
    assert "体育".encode() in content
    assert not [article for article in TRAINING if article["body"][:6].encode() in content]


def test_a_changed_or_cut_file_is_refused_or_else_gives_the_same_model(model):
    data, generator = portable.to_bytes(model, most_bytes=20_000), random.Random(0)
    whole = portable.to_bytes(portable.from_bytes(data), exact=True)
    # The zip's own records are at the ends.
    places = [*range(60), *range(len(data) - 150, len(data)), *generator.sample(range(9000), 90)]
    for place in places:
        with pytest.raises(UserError):
            portable.from_bytes(data[:place])
        changed = bytearray(data)
        changed[place] ^= 1 << generator.randrange(8)
        try:
            opened = portable.from_bytes(bytes(changed))
        except UserError:
            continue
        assert portable.to_bytes(opened, exact=True) == whole


@pytest.mark.parametrize("content", [b"", pickle.dumps({"weights": 1}), b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file_is_refused_by_name(tmp_path, content):
    (tmp_path / "other.bin").write_bytes(content)
    with pytest.raises(UserError, match=r"other\.bin is not a newsbayes model"):
        portable.load(tmp_path / "other.bin")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda header: header.update(format_version=2), "Upgrade"),
        (lambda header: header["card"].update(format_version=99), "Upgrade"),
        (lambda header: header["card"]["views"][0].update(terms=10**12), "damaged"),
        (lambda header: header["card"]["bias"].pop(), "damaged"),
        (lambda header: header.update(idf_values=[]), "damaged"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(model, change, said):
    with pytest.raises(UserError, match=said):
        portable.from_bytes(rewritten(portable.to_bytes(model), change))


def test_an_oversized_file_is_refused_before_it_is_unpacked(model):
    data = bytearray(portable.to_bytes(model))
    size_field = data.rindex(b"PK\x01\x02") + 24
    data[size_field : size_field + 4] = (4_200_000_000).to_bytes(4, "little")
    with pytest.raises(UserError, match="over 4,000,000,000 bytes"):
        portable.from_bytes(bytes(data))


def test_the_command_writes_a_file_that_load_model_opens(trained, tmp_path):
    live, file = load_model(trained), tmp_path / "news.model"
    found = command_json("models", "export", "--output", file, "-w", trained)
    assert (found["version"], found["bytes"]) == (live.version, file.stat().st_size)
    assert agreement(live, load_model(file)) >= 0.99
    command("models", "export", live.version, "--exact", "--output", file, "-w", trained)
    assert load_model(file).predict(NEW) == live.predict(NEW)
    found = command_json("models", "export", "--max-mb", "0.03", "--output", file, "-w", trained)
    assert found["bytes"] <= 30_000 and found["terms_kept"] < found["terms"]
    with pytest.raises(UserError, match="cannot be written"):
        command("models", "export", "--output", tmp_path, "-w", trained)
