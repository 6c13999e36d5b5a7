from pathlib import Path

import pytest

from newsbayes.sources.remote import Address, RemoteError


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("mysql://u:pa/ss?x=1@h/db", "mysql://h/db"),
        ("mysql://u:pa?key=1@h/db?password=a@b", "mysql://h/db"),
        ("mysql://u:12/ss?x=1@h/db", "mysql://h/db"),
        ("mysql://u:a@b/c?x=1@h/db", "mysql://h/db"),
        ("mysql://u:SEC?RET@h/db", "mysql://h/db"),
        ("mysql://u:${WORD}@h:${PORT}/db?charset=utf8", "mysql://h:${PORT}/db"),
        ("postgresql://u@h:5432?password=SE@CRET", "postgresql://h:5432"),
        ("postgresql://h:5432?password=SE@CR/ET", "postgresql://h:5432"),
        ("postgresql://[::1]:5432/db?user=a@b&password=c", "postgresql://[::1]:5432/db"),
        ("https://TOKEN@h/p", "https://h/p"),
        ("https://TOKEN:x@h/p?sig=1", "https://h/p"),
        ("s3://bucket/a@b/", "s3://bucket/a@b"),
        ("sqlite:///a@b.db", "sqlite:///a@b.db"),
        ("abfs://container@account/p", "abfs://container@account/p"),
        ("outbox", "outbox"),
    ],
)
def test_an_address_is_shown_without_its_secrets(url, shown):
    assert Address(url, Path()).shown == shown


@pytest.mark.parametrize("url", ["https://SECRET@h/p", "ftp://u:SECRET/?x=1@h/p"])
def test_an_error_that_quotes_the_address_loses_its_secret(url):
    with pytest.raises(RemoteError) as failure, Address(url, Path()).file_errors():
        raise FileNotFoundError(url)
    assert "SECRET" not in str(failure.value)
