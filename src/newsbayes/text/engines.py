"""The two segmenters behind one function. A process loads each dictionary once."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from functools import lru_cache

from newsbayes.text.spec import DictionaryWord, Engine

Tagger = Callable[[str], list[tuple[str, str]]]


@lru_cache(maxsize=2)
def tagger(engine: Engine, dictionary: tuple[DictionaryWord, ...]) -> Tagger:
    """A function from normalised text to (word, tag) pairs whose words join up to the text."""
    # Short words go first: the frequency that keeps a word whole depends on those inside it.
    words = sorted(dictionary, key=lambda entry: (len(entry.word), entry.word))
    return _rjieba(words) if engine == "rjieba" else _jieba(words)


def _rjieba(words: list[DictionaryWord]) -> Tagger:
    import rjieba

    if not words:
        return rjieba.tag
    engine = rjieba.Jieba()
    for entry in words:
        engine.add_word(entry.word, entry.frequency or engine.suggest_freq(entry.word), entry.tag)
    return engine.tag


def _jieba(words: list[DictionaryWord]) -> Tagger:
    with warnings.catch_warnings(action="ignore"):  # old escapes and pkg_resources
        import jieba
        import jieba.posseg

    jieba.setLogLevel(logging.WARNING)
    engine = jieba.Tokenizer()
    # By default jieba trusts a cache file that every user of the machine shares.
    with tempfile.TemporaryDirectory() as private:
        engine.tmp_dir = private
        engine.initialize()
    for entry in words:
        engine.add_word(entry.word, entry.frequency, entry.tag)
    pos = jieba.posseg.POSTokenizer(engine)
    return lambda text: [(pair.word, pair.flag) for pair in pos.cut(text)]
