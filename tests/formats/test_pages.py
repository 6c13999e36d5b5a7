"""Saved pages, and the encodings that pages and XML declare. The texts are model-written."""

import pytest

from newsbayes.sources.reading import FileError

TITLE = "江北队加时赛险胜南湖队"
STORY = [
    "江北队昨晚在主场经过加时赛险胜南湖队，提前两轮锁定了季后赛的一个席位，全场比分十二次交替领先。",
    "常规时间最后三秒，客队后卫突破上篮追平比分，主队随后的绝杀出手偏出，比赛被拖入加时阶段。",
    "加时赛里主队中锋连续抢下三个前场篮板，并且两次补篮得手，客队只能依靠犯规来停住时间。",
    "主教练赛后表示，球队在防守端还有不少漏洞，下周对阵榜首球队之前会安排两堂专项训练课。",
]
PARAGRAPHS = "".join(f"<p>{line}</p>" for line in STORY)
SMALL_PRINT = "".join(
    f"<p>第{number}条：未经本站书面许可，任何单位和个人不得转载或者摘编本站的文字、图片和视频。</p>"
    for number in "一二三四五六"
)


def page(body, title=TITLE, head=""):
    return (
        f"<!DOCTYPE html><html><head>{head}<title>{title}</title></head><body>{body}</body></html>"
    )


def test_a_story_in_a_bordered_box_is_kept(save, read, notices):
    box = f'<div class="post_text" style="border-top:1px solid #ccc">{PARAGRAPHS}</div>'
    body = f'<div class="post_content"><h1>{TITLE}</h1>{box}<div>{SMALL_PRINT}</div></div>'
    (row,) = read(path := save("a.html", page(body)))
    assert (row.title, row.body) == (TITLE, "\n".join(STORY))
    assert notices(path) == []


@pytest.mark.parametrize("heading", ['<div class="newsTit">{}</div>', "<h5>{}</h5>"])
def test_a_heading_beats_the_sites_name(heading, save, read):
    body = f"<h2>栏目导航</h2>{heading.format(TITLE)}<div>{PARAGRAPHS}</div>"
    assert read(save("a.html", page(body, "协会动态--某某篮球协会官网")))[0].title == TITLE


def test_the_sites_name_is_no_title_in_silence(save, read, notices):
    path = save("a.html", page(f"<b>{TITLE}</b><div>{PARAGRAPHS}</div>", "某某篮球协会官网"))
    assert [notice.flag for notice in notices(path)] == ["--title-column"]
    assert read(path, title_column="//b")[0].title == TITLE
    assert notices(path, title_column="//b") == []


def test_a_page_that_gives_little_of_its_text(save, read, notices):
    body = f"<article><h1>{TITLE}</h1><p>{'欢迎来到江北队加时赛专区。' * 30}</p></article>"
    path = save("a.html", page(f"{body}<footer>{PARAGRAPHS}</footer>"))
    assert [notice.flag for notice in notices(path)] == ["--body-column"]
    assert read(path, body_column="//footer")[0].body == "\n".join(STORY)
    with pytest.raises(FileError, match="finds nothing"):
        read(path, body_column="//main[")


@pytest.mark.parametrize(
    ("declared", "written", "title"),
    [
        ("big5", "big5", "主隊在延長賽中險勝"),
        ("gb2312", "gbk", "朱镕基谈主队获胜"),
        ("gb2312", "utf-8", "主队加时险胜"),
        ("utf-8", "gbk", "主队加时险胜"),
        ("iso-8859-1", "gbk", "主队加时险胜"),
        ("nonsense", "gbk", "主队加时险胜"),
    ],
)
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.html", page("<h1>{1}</h1>", "{1}", '<meta charset="{0}">')),
        (
            "a.htm",
            page("", "{1}", '<meta http-equiv="Content-Type" content="text/html; charset={0}">'),
        ),
        ("a.xml", '<?xml version="1.0" encoding="{0}"?><news><title>{1}</title></news>'),
    ],
    ids=["html5", "html4", "xml"],
)
def test_a_declared_encoding(name, form, declared, written, title, save, read):
    assert read(save(name, form.format(declared, title), written))[0].title == title
