import pytest
from desks import Desk, card, listed, tree
from support import configure, invented, sample, train, write_jsonl

from newsbayes.desk.pages import spellings
from newsbayes.fingerprint import article_id
from newsbayes.labels.desk.search import Search, search
from newsbayes.workspace.cache.desk_index import drop_index, index_file
from newsbayes.workspace.store.compaction import compact

NEWS = [
    {
        "id": "a-1",
        "title": "南京市长江大桥检修",
        "url": "https://www.one.example/1",
        "label": "汽车",
    },
    {"id": "a-2", "title": "iPhone 新機發佈", "url": "https://two.example/2", "label": "科技/手机"},
    {"id": "a-3", "title": "iPhone 新機發佈", "url": "https://two.example/3", "label": "科技/手机"},
]
NEWS = [row | {"published_at": f"2026-02-0{row['id'][-1]} 08:00"} for row in NEWS]
BRIDGE, PHONE = (row["title"] for row in NEWS[:2])


def titles(desk, *words, **filters):
    return [one.title for one in search(desk.store, Search(*words, **filters))]


def test_articles_are_found_by_words_id_and_url_and_filtered(desk):
    file = desk.ingest(write_jsonl(desk.new_path("-own.jsonl"), NEWS)).name
    desk.index()
    for words in ("长江大桥", "市长 检修", "桥", "a-1", NEWS[0]["url"], article_id(BRIDGE, "")):
        assert titles(desk, words)[:1] == [BRIDGE], words
    for words in ("IPHONE", "新机发布", "ｉｐｈｏｎｅ新機", "a-3", NEWS[2]["url"]):
        assert titles(desk, words) == [PHONE], words
    for words in ("大桥长江", '"', "长江 OR iphone", "text:*", "NEAR(", "\0"):
        assert titles(desk, words) == [], words
    assert titles(desk, source=file) == [PHONE, BRIDGE]
    assert titles(desk, source=file, label="科技") == titles(desk, day="2026-02-02") == [PHONE]
    assert titles(desk, source="one.example") == [BRIDGE]
    assert titles(desk, "长江大桥", label="科技") == []


def test_pages_hold_each_article_once_latest_first_also_in_a_new_index(desk):
    for seed in range(2, 12):
        desk.crawl(3, seed)

    def everything():
        found = search(desk.store, Search())
        while page := search(desk.store, Search(before=found[-1].id)):
            found += page
        return [one.article_id for one in found]

    grown = everything()
    assert len(set(grown)) == len(grown) == 630 and grown[:430] == list(desk.truth)[::-1]
    shards = len(desk.store.manifest().articles)
    compact(desk.store, 1_000_000)
    desk.index()
    assert len(desk.store.manifest().articles) <= shards and everything() == grown
    drop_index(desk.store)
    desk.index()
    assert set(everything()) == set(grown)


def test_any_answer_is_changed_from_the_search(desk):
    desk.arrive(NEWS)
    client = desk.index().sign_in("甲")
    [article] = listed(client.get("/find?q=长江大桥"))
    for labels in (["军事"], ["科技", "汽车"]):
        client.post("/answer", json={"article": article, "labels": labels})
        [found] = search(desk.store, Search("长江大桥"))
        assert (found.label, found.editor) == (labels[0], "甲")
    assert desk.fed()[article]["final_label"] == "科技"
    assert "科技, 汽车" in tree(client.get(f"/articles/{article}")).text_content()
    assert titles(desk.index(), "长江大桥", label="科技") == [BRIDGE]


def test_a_damaged_index_is_made_again(desk):
    client = desk.sign_in()
    index_file(desk.store).write_bytes(b"damage" * 1000)
    assert "reading the articles" in client.get("/").text
    desk.index()
    assert card(client.get("/"))["article"]


def test_a_workspace_without_a_model_has_every_page(tmp_path):
    desk = Desk(tmp_path / "workspace")
    desk.store.create()
    client = desk.index().sign_in()
    assert "once a model has been trained" in client.get("/").text
    for path in ("/find", "/team", "/settle", "/classes", "/reports/"):
        assert client.get(path).status_code == 200


def test_a_doubtful_label_is_settled(tmp_path):
    desk, rows = Desk(tmp_path / "workspace"), sample()
    wrong = rows[0] | {"label": "体育" if rows[0]["label"] != "体育" else "汽车"}
    configure(desk.store.root, "")
    desk.arrive([wrong, *rows[1:]])
    train(desk.store.root)
    client, article = desk.index().sign_in(), article_id(wrong["title"], wrong["body"])
    assert article in listed(client.get("/settle"))
    client.post("/answer", json={"article": article, "labels": [rows[0]["label"]]})
    assert article not in listed(client.get("/settle"))


def test_an_unknown_channel_is_settled_and_no_other_label(desk):
    configure(desk.store.root, '[classes]\n"体育" = []\n')
    rows = [row | {"label": "英超"} for row in invented(20, seed=5, labels=["体育"], noise=0)]
    desk.arrive(rows)
    client = desk.index().sign_in()
    page = tree(client.get("/settle"))
    assert page.xpath("//form[@data-post='/settle/channel']//option[@selected]/@value") == ["体育"]
    for label, target, status in (
        ("汽车", "体育", 409),
        ("英超", "新类", 422),
        ("英超", "体育", 204),
    ):
        reply = client.post("/settle/channel", json={"label": label, "target": target})
        assert reply.status_code == status
    assert desk.settings.labels.map == {"英超": "体育"}
    assert desk.fed()[article_id("", rows[0]["body"])]["final_label"] == "体育"
    assert "英超" not in tree(client.get("/settle")).xpath("string(//main)")


@pytest.mark.parametrize(
    ("name", "typed"),
    [("体育/篮球", "lanqiu lq tiyulanqiu ty 篮球"), ("银行", "yinhang yh"), ("ＩＴ", "it")],
)
def test_a_class_is_found_by_pinyin(name, typed):
    assert set(typed.split()) <= set(spellings(name).split())
