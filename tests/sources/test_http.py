"""Sources on a web server, and stand-ins for buckets that refuse what the S3 client sends."""

import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sources.test_buckets import BODIES, fetched_by_an_ingest, kinds, labels
from sources.test_databases import changes
from support import configure, run, write_jsonl

from newsbayes.sources.remote import Address, RemoteError
from newsbayes.sources.sinks import deliver


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Undated(SimpleHTTPRequestHandler):
    def send_header(self, name, value):
        if name != "Last-Modified":
            super().send_header(name, value)


@pytest.mark.parametrize("handler", [SimpleHTTPRequestHandler, Undated])
@pytest.mark.parametrize("path", ["crawl", "crawl/", "crawl/day/a.jsonl", "crawl/day/a.jsonl?k=1"])
def test_an_object_is_read_again_when_it_changes(tmp_path, handler, path):
    workspace = tmp_path / "workspace"
    with serving(partial(handler, directory=tmp_path)) as site:
        configure(workspace, f'[[sources]]\nurl = "{site}/{path}"\nretry_seconds = []')
        for day, label in enumerate(["体育", "财经"], 1):
            row = {"id": 1, "content": BODIES[0], "label": label}
            os.utime(write_jsonl(tmp_path / "crawl/day/a.jsonl", [row]), (day * 86400,) * 2)
            assert [fetched_by_an_ingest(workspace) for _ in range(2)] == [["a.jsonl"], []]
            assert labels(workspace) == [("1", label)] and kinds(workspace) == []


def test_a_folder_names_its_class_and_one_that_is_forbidden_is_a_problem(tmp_path):
    class Guarded(SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(403) if "private" in self.path else super().send_head()

    for number, folder in enumerate(["体育", "体育", "private"]):
        (tmp_path / "crawl" / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / "crawl" / folder / f"{number}.txt").write_text(BODIES[number], "utf-8")
    with serving(partial(Guarded, directory=tmp_path)) as site:
        configure(workspace := tmp_path / "workspace", f'[[sources]]\nurl = "{site}/crawl"')
        run("ingest", workspace)
    assert [label for _id, label in labels(workspace)] == ["体育"] * 2
    assert kinds(workspace) == ["unread_source"]


def bucket(refusal):
    """`refusal(headers)` gives the code and the message with which an upload is refused, if any."""

    class Bucket(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            found = refusal(self.headers)
            body = "<Error><Code>{}</Code><Message>{}</Message></Error>".format(*found or "  ")
            self.send_response(400 if found else 200)
            self.send_header("Content-Length", str(len(body) if found else 0))
            self.end_headers()
            self.wfile.write(body.encode() if found else b"")

    return serving(Bucket)


def upload(endpoint, folder, **config):
    options = {"endpoint_url": endpoint, "key": "k3y", "secret": "s3cret", "config_kwargs": config}
    address = Address("s3://news/classes", folder, options)
    return deliver([changes((1, "体育"))], address, file="feed.jsonl", table="", own_columns={})


@pytest.fixture(autouse=True)
def _no_lookup_of_credentials(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.mark.parametrize(
    "error",
    [
        ("InvalidArgument", "aws-chunked encoding is not supported with the specified value."),
        ("MissingContentLength", "You must provide the Content-Length HTTP header."),
    ],
)
def test_a_bucket_that_refuses_checksums_in_chunks_gets_none_unless_asked(tmp_path, error):
    # Only over TLS does the client send chunks, and it does so for the sake of this checksum.
    with bucket(
        lambda headers: error if "x-amz-sdk-checksum-algorithm" in headers else None
    ) as url:
        with pytest.raises(RemoteError, match='request_checksum_calculation = "when_required"'):
            upload(url, tmp_path, request_checksum_calculation="when_supported")
        assert upload(url, tmp_path) == "s3://news/classes/feed.jsonl"


@pytest.mark.parametrize(
    ("code", "remedy"),
    [("PublicEndpointForbidden", "-internal"), ("SecondLevelDomainForbidden", "addressing_style")],
)
def test_a_refusal_of_the_address_names_the_remedy(tmp_path, code, remedy):
    with bucket(lambda _headers: (code, "No.")) as url, pytest.raises(RemoteError, match=remedy):
        upload(url, tmp_path)
