import polars as pl
import pytest
from support import invented

from newsbayes.models.recipes import Bounds
from newsbayes.study.splits import Splits
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment


@pytest.fixture(scope="session")
def tokens():
    """Articles that are hard enough for settings to differ, as a study's sample."""
    articles = invented(600, seed=3, noise=0.6)
    return segment([article["body"] for article in articles], TextSpec()).with_columns(
        label=pl.Series([article["label"] for article in articles]),
        article_id=pl.int_range(pl.len()).cast(pl.String),
        group=pl.int_range(pl.len()).cast(pl.String),
        fold=pl.int_range(pl.len()) // 5 % 5,
    )


@pytest.fixture(scope="session")
def split_up():
    return lambda table: Splits.of(table, sorted(set(table["label"])), (), Bounds())


@pytest.fixture(scope="session")
def splits(tokens, split_up):
    return split_up(tokens)
