from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from newsbayes.deployments.addresses import listen
from newsbayes.deployments.background import in_background
from newsbayes.deployments.report_site import with_reports

PASSWORD = "desk:口令"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    root = tmp_path_factory.mktemp("news")
    (root / "reports" / "train").mkdir(parents=True)
    (root / "reports-old").mkdir()
    (root / "reports" / "index.html").write_text("overview")
    (root / "reports" / "train" / "错误.csv").write_text("errors")
    for name in ("newsbayes.toml", "reports-old/index.html"):
        (root / name).write_text("private")
    (root / "reports" / "link.toml").symlink_to(root / "newsbayes.toml")

    def request(path, password=PASSWORD, method="GET"):
        signed = {"Authorization": b"Basic " + b64encode(password.encode())} if password else {}
        with closing(HTTPConnection(*address, timeout=60)) as connection:
            connection.request(method, path.format(root=root), headers=signed)
            reply = connection.getresponse()
            return reply.status, reply.read().decode(), reply.headers

    site = with_reports(root / "reports", PASSWORD)
    with listen("127.0.0.1", 0) as listener, in_background(site, listener):
        address = listener.getsockname()
        yield request


def test_pages_and_files_are_served_in_a_sandbox(ask):
    status, text, headers = ask("/reports/")
    assert (status, text) == (200, "overview")
    assert headers["Content-Security-Policy"].startswith("sandbox ")
    assert "allow-same-origin" not in headers["Content-Security-Policy"]
    assert ask(quote("/reports/train/错误.csv"))[:2] == (200, "errors")


@pytest.mark.parametrize("password", [None, "desk:wrong", "desk"])
def test_the_password_is_asked_for(ask, password):
    status, _, headers = ask("/reports/index.html", password)
    assert status == 401 and headers["WWW-Authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    "path",
    [
        "/newsbayes.toml",
        "/reports/../newsbayes.toml",
        "/reports/%2e%2e/newsbayes.toml",
        "/reports/..%2fnewsbayes.toml",
        "/reports/../reports-old/index.html",
        "/reports-old/index.html",
        "/reports/{root}/newsbayes.toml",
        "/reports/link.toml",
        "/reports/%00",
        "/reports/train/",
    ],
)
def test_nothing_else_is_served(ask, path):
    assert ask(path)[0] == 404


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE"])
def test_nothing_can_be_written(ask, method):
    assert ask("/reports/index.html", method=method)[0] == 405
