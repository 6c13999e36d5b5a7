"""A stand-in for the pretrained network, behind the same interface, so that no test needs torch."""

import sys
import zlib
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from support import sample

from newsbayes.models.encoder import weights
from newsbayes.text.normalise import normalise

WIDTH = 16


@cache
def pretrained():
    """A vector for each pair of characters. Pairs of one subject point one way."""
    subjects, found = sorted({row["label"] for row in sample()}), {}
    for row in sample():
        for pair in pairwise(normalise(row["body"])):
            found.setdefault(pair, np.zeros(WIDTH))[subjects.index(row["label"])] += 1
    return {pair: counts / counts.sum() for pair, counts in found.items()}


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    """Its `folder`, the `toml` that names it, and every text that it has `read`.

    Weights that say "noise" know nothing of any subject.
    """
    folder, read = tmp_path / "encoder", []
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_text("subjects")

    class Network:
        def __init__(self, folder, layers, tokens):
            is_noise = (folder / "model.safetensors").read_text() == "noise"
            self.known = {} if is_noise else pretrained()

        def embed(self, texts):
            read.extend(text for text in texts if text != "新闻")
            return np.array([self.vector(text) for text in texts], np.float16)

        def vector(self, text):
            noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=WIDTH)
            return sum((self.known.get(pair, 0) for pair in pairwise(text)), noise)

    module = SimpleNamespace(Network=Network)
    monkeypatch.setitem(sys.modules, "newsbayes.models.encoder.network", module)
    monkeypatch.setattr(weights, "find_spec", lambda name: True)
    yield SimpleNamespace(folder=folder, toml=f"[encoder]\nmodel = '{folder}'\n", read=read)
    weights._network.cache_clear()
