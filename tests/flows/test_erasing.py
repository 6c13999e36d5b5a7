"""`erase` against a real Prefect server."""

import json

from support import api, cli_json, invented, write_jsonl
from workspace.searching import holding, mentions, private_articles

_ROUTES = ("artifacts", "artifacts/latest", "logs", "flow_runs", "task_runs", "events")


def routes_that_mention(server):
    replies = {route: api(server, f"{route}/filter", {}) for route in _ROUTES}
    return {route for route, reply in replies.items() if mentions(json.dumps(reply))}


def test_the_text_is_gone_from_prefects_api(server, tmp_path):
    root, news = tmp_path / "workspace", [*invented(100, 1), private_articles()[0]]
    cli_json("train", write_jsonl(tmp_path / "news.jsonl", news), "--workers", "1", "-w", root)
    assert "artifacts" in routes_that_mention(server)
    result = cli_json("erase", "--site", "private.example", "--yes", "-w", root)
    assert result["erased"] and result["still_in_files"] == [str(tmp_path / "news.jsonl")]
    assert routes_that_mention(server) == set()
    assert holding(root) == []
