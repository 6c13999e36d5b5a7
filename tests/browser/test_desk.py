"""Editors at the desk, by keyboard alone."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest
from desks import Desk, Served
from newsroom import crawl
from playwright.sync_api import expect
from support import configure, invented, train, with_several, write_jsonl

from newsbayes.fingerprint import article_id
from newsbayes.labels.desk.editors import remove_editor

expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1) x"


@contextmanager
def editor(browser, served, name):
    """A signed-in tab that fails the test on a script's error, a dialog or another host."""
    context, faults = browser.new_context(), []
    tab = context.new_page()
    tab.set_default_timeout(60_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda r: r.url.startswith((served.url, "data:")) or faults.append(r.url))
    tab.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    tab.goto(served.link(name))
    yield tab
    context.close()
    assert not faults


def shown(tab, after=None):
    """The article on the page, once its turn is not `after`."""
    look = """after => {
        const { article, turn } = document.querySelector("#card")?.dataset ?? {};
        const buttons = [...document.querySelectorAll("#likeliest button")];
        const classes = buttons.map(button => button.dataset.class);
        return turn && turn !== after && { article, turn, classes };
    }"""
    return tab.wait_for_function(look, arg=after and after["turn"], polling=20).json_value()


def press(tab, *keys):
    """The article that the keys were pressed on, once the next is there."""
    before = shown(tab)
    for key in keys:
        tab.keyboard.press(key)
    shown(tab, before)
    return before


def test_three_editors_work_through_a_night_a_kill_and_a_dropped_connection(
    browser, server, trained
):
    desk, said, names = Desk(trained).crawl(900, noise=0.7), [], ["小林", "老周", "阿May"]
    pinyin = {"汽车": "qiche", "娱乐": "yl", "军事": "jun", "体育": "ty", "科技": "keji"}
    training = [sys.executable, "-m", "newsbayes", "train", "-w", trained]
    with ExitStack() as stack:
        served = stack.enter_context(Served(desk))
        tabs = [stack.enter_context(editor(browser, served, name)) for name in names]
        cards = [shown(tab) for tab in tabs]
        for number in range(100):
            with (desk.store.inbox / "crawl.jsonl").open("a") as stream:
                stream.write(json.dumps(crawl(1, seed=100 + number)[0]) + "\n")
            if number == 5:
                night = stack.enter_context(subprocess.Popen(training, stdout=subprocess.DEVNULL))
            elif number == 30:  # the answer arrives, and its reply is lost
                tabs[0].route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
            elif number == 40:
                tabs[1].context.set_offline(True)
            elif number == 60:
                served.__exit__()
            for name, tab, card in zip(names, tabs, cards, strict=True):
                label = desk.truth[card["article"]]
                said.append((card["article"], name, label))
                if number % 10 == 9 or label not in card["classes"]:
                    tab.keyboard.type(pinyin[label])
                    tab.keyboard.press("Enter")
                else:
                    place = card["classes"].index(label)
                    tab.keyboard.press(str(place + 1) if place else "Enter")
            for tab in {40: tabs[1:2], 60: tabs}.get(number, []):
                expect(tab.locator("#failure")).to_contain_text("Not saved yet")
            if number == 40:
                tabs[1].context.set_offline(False)
            elif number == 60:
                served.__enter__()
            cards = [shown(tab, card) for tab, card in zip(tabs, cards, strict=True)]
        for tab in tabs:
            expect(tab.locator("#failure")).to_be_hidden()
        assert night.wait() == 0
    with desk.store.database() as database:
        answers, turns = database.rows("answers"), database.rows("turns", "state = 'answered'")
    assert sorted((a["article_id"], a["editor"], *a["labels"]) for a in answers) == sorted(said)
    first = Counter(turn["article_id"] for turn in turns if turn["chosen"] != "second")
    assert len(said) == len(turns) == 300 and set(first.values()) == {1}
    fed = desk.fed()
    for article, (name, label) in {article: rest for article, *rest in said}.items():
        assert (fed[article]["reviewed_by"], fed[article]["final_label"]) == (name, label)
    assert len(fed) > 1100  # the night read what the crawler had written


@pytest.fixture
def desk(trained):
    configure(trained, f'[classes]\n"体育/篮球" = []\n"{MARKUP}" = []\n[desk]\naudit_share = 0\n')
    return Desk(trained).crawl(60)


def test_every_key(browser, desk):
    with Served(desk) as served, editor(browser, served, MARKUP) as tab:
        expected = {press(tab, "0")["article"]: ["其他"]}
        expected[press(tab, "l", "q", "Enter")["article"]] = ["体育/篮球"]
        expected[press(tab, "i", "m", "g", "1")["article"]] = [MARKUP]
        card = press(tab, "Shift+Digit2", "Shift+Digit1", "Enter")
        expected[card["article"]] = card["classes"][1::-1]
        card = press(tab, "+", "3", "l", "q", "Enter", "Enter")
        expected[card["article"]] = [card["classes"][2], "体育/篮球"]
        press(tab, "ArrowRight")
        card = press(tab, "Enter")
        press(tab, "ArrowLeft")
        assert shown(tab) == card
        expected[press(tab, "z", "z", "z", "Enter", "Escape", "2")["article"]] = card["classes"][
            1:2
        ]

        card = shown(tab)
        tab.keyboard.down("Enter")
        held = shown(tab, card)
        tab.keyboard.down("Enter")  # the key repeats
        tab.keyboard.up("Enter")
        expected[card["article"]] = card["classes"][:1]

        remove_editor(desk.store, MARKUP)
        tab.keyboard.press("Enter")
        expect(tab.locator("#failure")).to_contain_text("Not saved. You are not signed in")
        assert shown(tab) == held
    with desk.store.database() as database:
        answers = database.rows("answers", "NOT is_undone")
    assert {answer["article_id"]: answer["labels"] for answer in answers} == expected


def test_enter_confirms_a_guess_of_several_classes(browser, tmp_path):
    train(
        tmp_path / "workspace",
        write_jsonl(tmp_path / "news.jsonl", with_several(600, 1, noise=0.1)),
    )
    desk, both = (
        Desk(tmp_path / "workspace"),
        next(r for r in with_several(9, 2, noise=0) if r["label"][1:]),
    )
    desk.arrive([{"body": both["body"]}])
    desk.score()
    with Served(desk.index()) as served, editor(browser, served, "小林") as tab:
        tab.goto(f"{served.url}/articles/{article_id('', both['body'])}")
        tab.keyboard.press("Enter")
        expect(tab.locator(".last")).to_have_text("Saved.")
    with desk.store.database() as database:
        assert [set(answer["labels"]) for answer in database.rows("answers")] == [
            set(both["label"])
        ]


def test_the_forms(browser, desk):
    desk.arrive([row | {"label": "英超"} for row in invented(20, 5, ["体育"], noise=0)])
    with Served(desk) as served, editor(browser, served, "小林") as tab:
        tab.get_by_role("link", name="Settle").click()
        form = tab.locator("form[data-post='/settle/channel']")
        form.locator("select").select_option("体育/篮球")
        form.get_by_role("button").click()
        expect(form).to_have_count(0)
        assert desk.settings.labels.map == {"英超": "体育/篮球"}

        tab.get_by_role("link", name="小林").click()
        tab.get_by_label("军事").check()
        tab.get_by_role("button", name="Save").click()
        assert shown(tab)["classes"][0] == "军事"

        tab.get_by_role("link", name="Reports").click()
        tab.locator("a[href^='train/']").first.click()
        expect(tab.get_by_role("link", name="Overview")).to_be_visible()
