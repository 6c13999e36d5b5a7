"""The contract of tests/sources/test_buckets.py, against an S3-compatible server."""

from uuid import uuid4

import pytest
from servers.processes import S3_SECRET, running, s3_client, s3_options, seaweedfs
from sources.test_buckets import *  # noqa: F403
from sources.test_buckets import Store
from support import configure, problems, run


@pytest.fixture(scope="module")
def s3_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with running(seaweedfs) as server:
            yield server


@pytest.fixture
def store(s3_server):
    s3_server.start()
    name, system = f"news-{uuid4().hex}", s3_client(s3_server.address)
    system.mkdir(name)
    store = Store(system, f"s3://{name}", s3_options(s3_server.address))
    store.stop, store.start = s3_server.stop, s3_server.start
    return store


def test_options_reach_the_client_and_a_wrong_secret_is_not_told(store, tmp_path, monkeypatch):
    store.add("a.jsonl", [1])
    checksums = ("request_checksum_calculation", "response_checksum_validation")
    config = {"s3": {"addressing_style": "path"}, **dict.fromkeys(checksums, "when_required")}
    store.options = {**store.options, "secret": "${BUCKET_SECRET}", "config_kwargs": config}
    configure(tmp_path, store.settings())
    monkeypatch.setenv("BUCKET_SECRET", "not-the-secret")
    assert run("ingest", tmp_path).rows_read == 0
    (problem,) = problems(tmp_path)
    assert "signature" in problem["message"] and "not-the-secret" not in problem["message"]
    monkeypatch.setenv("BUCKET_SECRET", S3_SECRET)
    assert run("ingest", tmp_path).rows_read == 1
