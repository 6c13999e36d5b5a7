"""A real pretrained model, from training to the feed. `make test-encoder` installs its needs."""

import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from support import cli_json, configure, sample, write_jsonl

from newsbayes import UserError, load_model
from newsbayes.models.encoder import weights
from newsbayes.models.encoder.network import Network
from newsbayes.models.encoder.options import SUGGESTED, EncoderOptions

LAYERS, TOKENS = 4, 32  # a sixth of the usual work


def test_few_labels_and_a_real_encoder_reach_the_feed(server, tmp_path):
    by_class = pl.DataFrame(sample()).with_columns(turn=pl.int_range(pl.len()).over("label"))
    known, rest = by_class.filter(pl.col("turn") < 5), by_class.filter(pl.col("turn") >= 5)
    root = tmp_path / "workspace"
    configure(root, f'[encoder]\nmodel = "{SUGGESTED}"\nlayers = {LAYERS}\ntokens = {TOKENS}')
    write_jsonl(root / "inbox" / "labelled.jsonl", known.select("title", "label").to_dicts())
    night = cli_json("train", "-w", root)
    assert (night["embedded"], night["encoder"]["model"]) == (25, SUGGESTED)

    write_jsonl(root / "inbox" / "day.jsonl", rest.select("title").to_dicts())
    assert cli_json("score", "-w", root)["encoder_fault"] is None
    cli_json("feed", "--output", tmp_path / "feed.parquet", "-w", root)
    feed = pl.read_parquet(tmp_path / "feed.parquet").select("title", "predicted", "model_version")
    feed = rest.join(feed, on="title")
    assert feed["model_version"].to_list() == [night["model_version"]] * rest.height
    alone = [made.predicted for made in load_model(root).alone.predict(feed["title"])]
    assert (feed["predicted"] == feed["label"]).mean() > (
        feed["label"] == pl.Series(alone)
    ).mean() + 0.1


def test_without_an_encoder_nothing_imports_torch():
    code = (
        "import sys, newsbayes\n"
        "newsbayes.NewsClassifier().fit(['球队', '新车'], ['体育', '汽车']).predict(['球'])\n"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_vector_depends_on_its_text_alone_and_int8_is_near_float32():
    folder, texts = weights._folder(SUGGESTED), ["", *(row["title"] for row in sample()[:40])]
    network = Network(folder, LAYERS, TOKENS)
    together = network.embed(texts).astype(np.float64)
    assert np.vstack([network.embed([text]) for text in texts]) == pytest.approx(together, abs=0.01)
    exact = Network(folder, LAYERS, TOKENS, int8=False).embed(texts).astype(np.float64)
    assert np.linalg.norm(together - exact) < 0.3 * np.linalg.norm(exact - exact.mean(axis=0))
    assert np.array_equal(*network.embed(["新闻" * 20 + "体育", "新闻" * 99_999]))


def test_weights_that_are_cut_off_or_lack_a_layer_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"no weights for encoder\.layer\.12"):
        weights.Encoder.find(EncoderOptions(model=SUGGESTED, layers=13), tmp_path).load()
    whole = weights._folder(SUGGESTED)
    shutil.copytree(whole, tmp_path / "cut", ignore=shutil.ignore_patterns("*.safetensors"))
    with (whole / "model.safetensors").open("rb") as file:
        (tmp_path / "cut" / "model.safetensors").write_bytes(file.read(100_000))
    with pytest.raises(UserError, match="cannot be loaded"):
        weights.Encoder.find(EncoderOptions(model="cut"), tmp_path).load()
