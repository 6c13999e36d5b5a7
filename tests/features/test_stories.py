"""The texts here are model-written."""

import zlib

import polars as pl
import pytest

from newsbayes.features.sketches import sketched
from newsbayes.features.stories import originals, story_marks
from newsbayes.text.normalise import normalise

HEADLINE = "城东大桥今日通车 两岸通勤缩短半小时"
ARTICLE = (
    "城东大桥今天上午正式通车，两岸居民的通勤时间将缩短半小时。大桥全长2.4公里，设双向6车道，"
    "两侧留有步道和自行车道。交通部门表示，公交线路将在下周调整，沿线还会新建停车场和换乘站，"
    "方便市民出行。附近的商户说，盼这座桥已经盼了很多年，今后进货再也不用绕路了。"
)
REPORT = (
    "据交易中心今日公布的数据，本市主要批发市场蔬菜均价为每公斤{}元，猪肉均价为每公斤{}元，"
    "鸡蛋均价为每公斤{}元。市场供应总体充足，价格运行平稳，有关部门将继续加强监测，保障市民日常所需。"
)


def marks(*texts):
    return story_marks(sketched(pl.DataFrame({"text": list(map(normalise, texts))})))


@pytest.mark.parametrize(
    "pair",
    [
        (HEADLINE, f"{HEADLINE}（组图）"),
        (f"{HEADLINE}(图)_新浪网", f"【视频】新华社：{HEADLINE}"),
        (HEADLINE, f"{HEADLINE} 来源：晨光"),
        (HEADLINE, f"{HEADLINE}|潮汐号"),
        (HEADLINE, f"【潮汐号】{HEADLINE}"),
        (f"交通局：{HEADLINE}", f"交通局：{HEADLINE}（潮汐号）"),
        (HEADLINE, "城東大橋今日通車，兩岸通勤縮短半小時！"),
        ("球队夺冠", "球队夺冠（图）"),
        (ARTICLE, f"本报5月6日讯（记者林岚）{ARTICLE}（责任编辑：许宁）"),
        (ARTICLE, ARTICLE.replace("正式", "").replace("很多年", "十年")),
    ],
)
def test_a_reprint_joins_whichever_came_first(pair):
    for first, second in (pair, pair[::-1]):
        assert originals(marks("股市上涨", first, second)).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "pair",
    [
        (HEADLINE, HEADLINE.replace("东", "西")),
        (f"{HEADLINE}（上）", f"{HEADLINE}（下）"),
        (HEADLINE, f"{HEADLINE}（2）"),
        ("北京：明起调整住房公积金缴存比例", "上海：明起调整住房公积金缴存比例"),
        ("法网：头号种子直落三盘晋级八强", "温网：头号种子直落三盘晋级八强"),
        ("上月居民消费价格上涨1.5%", "上月居民消费价格上涨15%"),
        ("（组图）", "（视频）"),
        ("……", "！！"),
        (REPORT.format(4.2, 21.5, 9.8), REPORT.format(4.6, 22.1, 9.3)),
    ],
)
def test_other_news_in_nearly_the_same_words_stays_apart(pair):
    assert originals(marks(*pair)).tolist() == [0, 1]


def test_an_article_that_is_like_two_stories_does_not_merge_them():
    found = originals(marks(f"北京：{HEADLINE}", f"上海：{HEADLINE}", HEADLINE))
    assert found.tolist() == [0, 1, 0]


def test_the_marks_are_those_that_workspaces_have_stored():
    assert (
        zlib.crc32(str(marks(ARTICLE, f"交通局：{HEADLINE}（图）").rows()).encode()) == 4134935678
    )
