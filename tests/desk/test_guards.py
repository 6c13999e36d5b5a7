import json
import re

import pytest
from desks import ORIGIN, card, listed, tree
from support import command_json, configure, snapshot

from newsbayes.desk import answering, app, browsing
from newsbayes.errors import UserError
from newsbayes.fingerprint import article_id
from newsbayes.labels.desk.editors import add_editor, remove_editor

ROUTES = [
    (method, re.sub("{.*}", "0" * 32, route.path))
    for module in (app, answering, browsing)
    for route in module.routes.routes
    for method in route.methods
    if route.path != "/sign-in"
]
MARKUP = "<img src=x onerror=alert(1) '\" "


def test_without_a_session_every_route_refuses(desk):
    client = desk.stranger()
    assert len(ROUTES) > 10
    for cookie in ("", f"newsbayes-{desk.store.slug}={add_editor(desk.store, '甲')}"):
        for method, path in [*ROUTES, ("GET", "/docs"), ("GET", "/reports/")]:
            reply = client.request(method, path, json={}, headers={"Cookie": cookie})
            assert reply.status_code == 401, path


def test_a_link_works_once_and_only_hashes_are_stored(desk):
    where = ("-w", desk.store.root)
    link = command_json("editors", "add", "小林", *where)["link"]
    assert link.startswith(f"{ORIGIN}/sign-in?")
    client, other = desk.stranger(), desk.stranger()
    reply = client.get(link)
    assert card(reply)["article"] and "HttpOnly" in reply.history[0].headers["set-cookie"]
    assert other.get(link).status_code == other.get("/").status_code == 401
    assert client.get(link).status_code == 200  # its own editor is still let in
    stored = b"".join(snapshot(desk.store.root).values())
    for token in (link.partition("=")[2], *client.cookies.values()):
        assert token.encode() not in stored
    assert [one["name"] for one in command_json("editors", "list", *where)["editors"]] == ["小林"]


def test_an_old_link_and_a_replaced_one_are_refused(desk):
    replaced, old = add_editor(desk.store, "甲"), add_editor(desk.store, "甲")
    assert desk.stranger().get(f"/sign-in?token={replaced}").status_code == 401
    with desk.store.database(write=True) as database:
        database.put("tokens", [t | {"expires_at": "2020"} for t in database.rows("tokens")])
    assert desk.stranger().get(f"/sign-in?token={old}").status_code == 401


@pytest.mark.parametrize("name", ["", " 甲", "甲\n乙", "名" * 81])
def test_a_name_is_one_short_line(desk, name):
    with pytest.raises(UserError, match="one line"):
        add_editor(desk.store, name)


def test_a_removed_editor_is_out_at_once_and_stays_out(desk):
    client = desk.sign_in("甲")
    shown = card(client.get("/"))
    remove_editor(desk.store, "甲")
    assert client.post("/answer", json=shown | {"labels": ["体育"]}).status_code == 401
    add_editor(desk.store, "甲")
    assert client.get("/").status_code == 401


def test_signing_out_ends_the_session(desk):
    client = desk.sign_in()
    cookies = dict(client.cookies)
    client.post("/sign-out", json={})
    client.cookies.update(cookies)
    assert client.get("/").status_code == 401


def test_other_sites_and_foreign_hosts_are_refused(desk):
    client = desk.sign_in()
    answer = card(client.get("/")) | {"labels": ["体育"]}
    for origin in ("https://other.example", "http://127.0.0.1:4200", "null", ""):
        assert client.post("/answer", json=answer, headers={"Origin": origin}).status_code == 403
    foreign = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}
    assert client.get("/", headers=foreign).status_code == 403
    assert client.get("/", headers=foreign | {"Sec-Fetch-Dest": "document"}).status_code == 200
    for host in ("other.example", "127.0.0.1.other.example:4300", "[", "192.0.2.1"):
        assert client.get("/", headers={"Host": host}).status_code == 400
    assert desk.fed()[answer["article"]]["reviewed_by"] is None
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_behind_a_tls_proxy_the_cookie_is_secure(desk):
    configure(desk.store.root, '[desk]\npublic_url = "https://desk.example.com"\n')
    link = command_json("editors", "add", "甲", "-w", desk.store.root)["link"]
    client = desk.stranger("https://desk.example.com")
    reply = client.get(link)
    assert "Secure" in reply.history[0].headers["set-cookie"]
    assert client.post("/skip", json=card(reply)).status_code == 200


def test_a_session_reaches_the_reports_and_no_other_file(desk):
    client = desk.sign_in()
    overview = client.get("/reports/")
    assert overview.headers["content-security-policy"].startswith("sandbox ")
    link = next(link for link in tree(overview).xpath("//a/@href") if link.startswith("train/"))
    assert client.get(f"/reports/{link}").status_code == 200
    (desk.store.reports / "link").symlink_to(desk.store.settings_file)
    outside = ("%2e%2e/newsbayes.toml", "..%2fworkspace.db", str(desk.store.settings_file))
    for path in (*outside, "link", "train", "%00x", "x" * 300):
        assert client.get(f"/reports/{path}").status_code == 404, path


def test_markup_stays_text_and_a_script_url_is_no_link(desk):
    name, label = f"<b>甲</b>{MARKUP}x", f"<i>类/{MARKUP}x"
    configure(desk.store.root, f"[classes]\n{json.dumps(label)} = []\n")
    title, body = f"标记 {MARKUP}".strip(), f"正文 {MARKUP}".strip()
    desk.arrive([{"title": title, "body": body, "url": "javascript:alert(1)"}])
    client = desk.index().sign_in(name)
    [article] = listed(client.get("/find", params={"q": "标记"}))
    assert client.post("/answer", json={"article": article, "labels": [label]}).status_code == 200
    client.post("/classes", json={"classes": [label]})
    for path in ("/", f"/articles/{article}", "/find?q=标记 <img", "/team", "/classes", "/settle"):
        page = tree(client.get(path))
        assert not page.xpath("//img | //i | //*[@onerror] | //a[contains(@href, 'script')]"), path
        assert name in page.text_content()
    assert title in tree(client.get(f"/articles/{article}")).text_content()


def test_an_erased_article_is_gone_from_the_desk_and_its_search(desk):
    body = "独一无二的句子，球队在雨夜赢下比赛"
    desk.arrive([{"id": "gone", "body": body}])
    client, article = desk.index().sign_in(), article_id("", body)
    client.post("/answer", json={"article": article, "labels": ["体育"]})
    assert listed(client.get("/find?q=独一无二")) == [article]
    shown = card(client.get("/"))
    desk.erase("gone")
    desk.erase(shown["article"])
    assert client.get("/find?q=独一无二").status_code == 503  # until it has read the others again
    reply = client.post("/answer", json=shown | {"labels": ["体育"]})
    assert "was erased" in reply.text
    desk.index()
    assert listed(client.get("/find?q=独一无二")) == listed(client.get("/find?q=gone")) == []
    assert client.get(f"/articles/{article}").status_code == 404
    assert card(client.get("/"))["article"] not in (None, shown["article"])
    assert "独一无二".encode() not in b"".join(snapshot(desk.store.root).values())
    assert article.encode() not in desk.store.database_file.read_bytes()


def test_what_is_no_class_is_not_saved(desk):
    client = desk.sign_in()
    shown = card(client.get("/"))
    for labels in (["没有的类"], [], ["体育", "其他"]):
        assert client.post("/answer", json=shown | {"labels": labels}).status_code == 422
    assert client.post("/answer", content=b"x" * 200_000).status_code == 413
    assert client.post("/answer", json={"article": "0" * 32, "labels": ["体育"]}).status_code == 404
    assert {row["reviewed_by"] for row in desk.fed().values()} == {None}
