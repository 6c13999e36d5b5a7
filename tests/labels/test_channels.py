"""Labels outside the list: the problem that names them, and the commands that map them."""

import shutil
import tomllib

import pytest
from newsroom import Newsroom
from support import command_json, configure, invented, problems, train, write_jsonl

from newsbayes import UserError

FIVE = ("汽车", "娱乐", "军事", "体育", "科技")
LIST = "[classes]\n" + "".join(f'"{name}" = []\n' for name in FIVE)


def channel(name, count, seed, about=FIVE):
    return [row | {"label": name} for row in invented(count, seed, labels=about, noise=0)]


@pytest.fixture(scope="module")
def crawled_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("channels")
    configure(folder / "w", LIST)
    files = {
        "archive": invented(400, seed=0, noise=0),
        "sina": [*channel("英超", 40, 1, ["体育"]), *channel("首页", 60, 2)],
        "sohu": [*channel("Cars", 29, 3, ["汽车"]), *channel("cars", 1, 4, ["汽车"])],
    }
    train(folder / "w", *(write_jsonl(folder / f"{n}.jsonl", rows) for n, rows in files.items()))
    return folder / "w"


@pytest.fixture
def room(crawled_once, tmp_path):
    return Newsroom(shutil.copytree(crawled_once, tmp_path / "workspace"))


def of_kind(room, kind):
    return [problem for problem in problems(room.store.root) if problem["kind"] == kind]


def do(room, *words):
    return command_json(*words, "-w", room.store.root)


def test_one_problem_lists_the_channels_and_one_command_maps_them(room):
    [problem] = of_kind(room, "unknown_labels")
    _, front, league, cars, _ = problem["message"].splitlines()
    assert front.startswith("首页: 60, ") and cars.startswith("Cars: 30, ")
    assert league.startswith("英超: 40, ") and league.endswith("fall in 体育.")
    assert problem["command"].startswith("newsbayes map ")

    before = room.store.settings_file.read_text("utf-8")
    assert do(room, "map", "--dry-run")["labels"][1]["proposal"] == "体育"
    assert room.store.settings_file.read_text("utf-8") == before
    do(room, "map")
    assert room.settings.labels.map == {"首页": "", "英超": "体育", "Cars": "汽车"}
    assert '"英超" = "体育" # articles: 40; ' in room.store.settings_file.read_text("utf-8")
    assert not of_kind(room, "unknown_labels")
    assert do(room, "status")["classes"] == dict.fromkeys(FIVE, 80) | {"体育": 120, "汽车": 110}


def test_a_channel_that_also_holds_another_class_is_left_to_the_model(room):
    room.arrive([*channel("文体", 80, 5, ["体育"]), *channel("文体", 20, 6, ["娱乐"])])
    found = do(room, "map")["labels"][0]
    assert (found["label"], found["mostly"], found["proposal"]) == ("文体", "体育", "")
    assert found["share"] > 0.7


def test_a_few_articles_settle_nothing_unless_the_label_is_named_for_their_class(room):
    room.arrive([*channel("头条", 2, 5, ["体育"]), *channel("体育新闻", 2, 6, ["体育"])])
    proposals = {each["label"]: each["proposal"] for each in do(room, "map")["labels"]}
    assert (proposals["头条"], proposals["体育新闻"]) == ("", "体育")


@pytest.mark.parametrize(
    "toml",
    [
        LIST + '[[sources]]\nmatch = "sohu.*"\n[[sources]]\nmatch = "sina.*"\n[labels]\n',
        LIST + '[[sources]]\nmatch = "sina.*"\nmap = { x = "" }\n[labels]\nmap = { y = "" }\n',
        'sources = [{ match = "sina.*" }]\nlabels.min_articles = 5\n' + LIST,
        "[labels]\nmin_articles = 5\n" + LIST + '[labels.map]\n[[sources]]\nmatch = "sina.*"',
    ],
    ids=["tables", "inline maps", "inline sources", "out of order"],
)
def test_proposals_go_into_one_sources_map_however_the_file_is_written(room, toml):
    configure(room.store.root, toml)
    do(room, "map", "--source", "sina.*")
    do(room, "map")
    written = tomllib.loads(room.store.settings_file.read_text("utf-8"))
    assert written["sources"][-1]["map"].items() >= {"首页": "", "英超": "体育"}.items()
    assert written["labels"]["map"].keys() - {"y"} == {"Cars"}
    assert not of_kind(room, "unknown_labels")


def test_a_label_is_mapped_before_any_row_has_it(room):
    do(room, "map", "西甲", "体育")
    do(room, "map", "招聘", "其他")
    room.arrive([*channel("西甲", 3, 5), *channel("招聘", 2, 6)])
    classes = do(room, "status")["classes"]
    assert (classes["体育"], classes["其他"]) == (83, 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["map", "英超", "足球"], "足球 is not under"),
        (["rename", "英超", "足球"], "足球 is not under"),
        (["rename", "意甲", "体育"], "No article has the label"),
        (["map", "英超"], "Give the label and its class"),
        (["map", "英超", "体育", "--source", "qq"], "not the name of one of"),
        (["keywords", "其他"], "cannot be listed"),
    ],
)
def test_a_slip_writes_nothing(room, words, message):
    with pytest.raises(UserError, match=message):
        do(room, *words)
    assert room.store.settings_file.read_text("utf-8") == LIST


def test_a_label_that_a_map_leads_off_the_list_is_unknown_too(room):
    configure(room.store.root, LIST + '[labels.map]\n"英超" = "足球"')
    do(room, "map")
    assert room.settings.labels.map["英超"] == "体育"


def test_a_problem_names_the_live_classes_that_are_not_listed(room):
    configure(room.store.root, '[classes]\n"体育" = []\n"科技" = []\n"军事" = []')
    assert "娱乐, 汽车." in of_kind(room, "unlisted_classes")[0]["message"]
    do(room, "rename", "汽车", "")
    do(room, "keywords", "娱乐")
    assert not of_kind(room, "unlisted_classes")


def test_renaming_none_changes_its_setting(room):
    do(room, "rename", "其他", "无")
    room.arrive(channel("其他", 2, 5))
    assert room.settings.labels.none == "无" and do(room, "status")["classes"]["无"] == 2
