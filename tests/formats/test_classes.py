"""Which column or folder gives the classes, and what is said of the choice."""

import json

import pytest

from newsbayes.formats.files import SourceFile, discover
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.labels import labels_of
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.sources import preview
from newsbayes.sources.reading import read_rows

CLASSES = ["体育", "财经", "科技"] * 2
TITLES = [f"第{number}届城市运动会今天开幕" for number in "一二三四五六"]
KEYWORDS = [[f"选手{number}", f"场馆{number}"] for number in range(6)]
STORY = "主队在加时赛最后一分钟投中三分，以两分优势拿下比赛。"


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def labels(rows):
    return [row.label for row in rows]


@pytest.mark.parametrize(
    ("usual", "values", "real"),
    [
        ("Label", ["hot", "new", "", "new", "hot", ""], "InterestCategory"),
        ("标签", ["置顶", "", "", "", "置顶", ""], "栏目"),
        ("标签", ["置顶", "", "", "", "置顶", ""], "分类"),
        ("label", KEYWORDS, "chinese_tag"),
    ],
)
def test_badges_and_keywords_lose_to_the_class(usual, values, real, save, read, notices):
    path = save("a.jsonl", table(title=TITLES, **{usual: values, real: CLASSES}))
    assert labels(read(path)) == CLASSES
    (notice,) = notices(path)
    assert all(word in notice.message for word in (usual, real, "财经", "--label-column"))
    assert read(path, label_column=usual)[0].label in values[0]
    assert notices(path, label_column=real) == []


@pytest.mark.parametrize("other", ["channel", "lm", "news_type"])
def test_a_choice_between_two_columns_of_classes_is_told(other, save, read, notices):
    moods = ["正面", "负面"] * 3
    path = save("a.jsonl", table(title=TITLES, label=moods, **{other: CLASSES}))
    assert labels(read(path)) == moods
    (notice,) = notices(path)
    assert all(word in notice.message for word in ("label", "正面", other, "体育"))


@pytest.mark.parametrize(
    "more",
    [
        {"source": ["晚报", "日报"] * 3},
        {"category_id": [1, 2, 3] * 2},
        {"type": ["news"] * 6},
        {"tags": KEYWORDS},
        {"predicted": CLASSES[::-1], "model_version": ["v1"] * 6},
    ],
)
def test_other_columns_are_no_choice(more, save, notices):
    assert notices(save("a.jsonl", table(title=TITLES, label=CLASSES, **more))) == []
    assert notices(save("b.jsonl", table(title=TITLES, **more))) == []


@pytest.mark.parametrize("values", [KEYWORDS, TITLES, [f"{n}号线" for n in range(30)]])
def test_values_that_never_repeat_are_no_labels(values, save, read, notices):
    path = save("a.jsonl", table(text=[STORY] * len(values), label=values))
    assert set(labels(read(path))) == {None}
    assert [notice.flag for notice in notices(path)] == ["--label-column"]
    assert all(labels(read(path, label_column="label")))


@pytest.mark.parametrize(
    "values", [["体育", "财经", "科技", "娱乐", "军事", "教育"], list("012345"), ["甲", "乙"]]
)
def test_a_small_file_may_have_each_class_once(values, save, read, notices):
    path = save("a.jsonl", table(text=[STORY] * len(values), label=values))
    assert (labels(read(path)), notices(path)) == (values, [])


def test_a_few_unusual_labels_that_never_repeat_are_taken_with_a_notice(save, read, notices):
    path = save("a.jsonl", table(title=TITLES, label=(words := [*"甲乙丙丁戊己"])))
    assert (labels(read(path)), [notice.column for notice in notices(path)]) == (words, ["label"])


def test_a_channel_named_like_a_badge_is_a_label(save, read):
    channels = ["推荐"] * 4 + ["体育", "财经"]
    assert labels(read(save("a.jsonl", table(title=TITLES, channel=channels)))) == channels


def test_what_is_appended_is_read_as_the_start_was(save):
    start = table(title=TITLES, label=KEYWORDS, chinese_tag=CLASSES)
    file, tail = SourceFile(save("a.jsonl", start)), Tail()
    list(read_rows(file, ReadOptions(), Limits(), tail=tail))
    save("a.jsonl", start + table(title=["股市收涨"], label=["券商"], chinese_tag=["财经"]))
    assert labels(read_rows(file, ReadOptions(), Limits(), tail=Tail(tail.reached))) == ["财经"]


def test_a_source_can_be_read_without_labels(save, read, notices, tmp_path):
    save("a.jsonl", table(title=TITLES, label=CLASSES, category=KEYWORDS))
    save("体育/a.txt", STORY)
    save("b.txt", f"体育\t{STORY}\n" * 3)
    assert labels(read(tmp_path, label_from="none", label_column=None)) == [None] * 10
    assert notices(tmp_path, label_from="none") == []


@pytest.mark.parametrize(
    "folders", [["monday"], ["Mon", "Tue"], ["周一", "星期二"], ["week_12"], ["batch_b"]]
)
def test_a_day_is_no_class(folders, save, read, tmp_path):
    for folder in folders:
        save(f"{folder}/1.txt", STORY)
        save(f"{folder}/2.txt", STORY)
    assert set(labels(read(tmp_path))) == {None}


@pytest.mark.parametrize("names", [TITLES, TITLES[:1], ["a1f", "b2e", "c3d"]])
@pytest.mark.parametrize("above", [None, "体育"])
def test_a_folder_with_one_article_is_no_class(names, above, save, read, notices, tmp_path):
    for name in names:
        save(f"{above or '.'}/{name}/index.txt", STORY)
    assert set(labels(read(tmp_path))) == {above}
    if not above:
        assert [notice.flag for notice in notices(tmp_path)] == ["--label-from"]
        assert sorted(labels(read(tmp_path, label_from="folder"))) == sorted(names)


def test_folders_with_unusual_names_are_no_classes_in_silence(save, notices, tmp_path):
    for name in ("zhang/1", "zhang/2", "li/1", "li/2"):
        save(f"{name}.txt", STORY)
    assert [notice.kind for notice in notices(tmp_path)] == ["folder_class"]


def test_a_dry_run_says_what_an_ingest_would(save, notices, tmp_path):
    for number in range(24):
        save(f"{'zhang' if number % 2 else 'li'}/{number}.txt", STORY)
    save("zz.csv", "title,date\n" + "获胜,2024-03-05\n" * 2_500 + "获胜,昨天\n")
    save("zzz.csv", "1,2\n")
    files = [(file, ReadOptions()) for file in discover([tmp_path])]
    shown = preview.previews(files, Limits())
    assert shown[-1].error and len(shown) == 22
    (tmp_path / "zzz.csv").unlink()
    told = [notice.message for each in shown for notice in each.notices]
    assert told == [notice.message for notice in notices(tmp_path)] and len(told) == 2


@pytest.mark.parametrize(
    ("cell", "classes"),
    [
        ("体育#财经", ("体育", "财经")),
        ("sports#finance", ("sports", "finance")),
        ("体育##国内", ("体育/国内",)),
        ("体育##篮球,财经##股票", ("体育/篮球", "财经/股票")),
        ([{"taxonomy": [["体育", "篮球"], ["财经"]]}], ("体育/篮球", "财经")),
        ('[{"taxonomy":[["体育","篮球"]]}]', ("体育/篮球",)),
        ([{"start": 0, "end": 2, "text": "主队", "labels": ["ORG"]}], ()),
        ("C#开发", ("C#开发",)),
    ],
)
def test_levels_and_several_classes(cell, classes):
    assert labels_of(cell) == classes


def test_paddlenlps_lines(save, read):
    rows = read(save("a.txt", "".join(f"{STORY}\t{name},{name}##国内\n" for name in CLASSES)))
    assert [row.labels for row in rows] == [(name, f"{name}/国内") for name in CLASSES]


def task(*answers):
    result = [{"from_name": name, "value": value} for name, value in answers]
    return {"data": {"text": STORY}, "annotations": [{"result": result}]}


@pytest.mark.parametrize(
    ("record", "classes"),
    [
        (task(("tree", {"taxonomy": [["体育", "篮球"], ["财经"]]})), ("体育/篮球", "财经")),
        ({"text": STORY, "annotations": [{"label": 7, "user": 1}]}, ("7",)),
        ({"text": STORY, "annotations": [{"label": 7, "start_offset": 0}]}, ()),
        ({"text": STORY, "cats": ["体育"], "entities": []}, ("体育",)),
        ({"text": STORY, "pick": "甲类", "annotator": 1, "annotation_id": 1}, ("甲类",)),
    ],
)
def test_exports_of_annotation_tools(record, classes, save, read):
    assert read(save("a.json", json.dumps([record])))[0].labels == classes


@pytest.mark.parametrize("unanswered", [0, 120])
def test_two_questions_are_not_mixed(unanswered, save, read, notices):
    mood, subject = ("mood", {"choices": ["正面"]}), ("subject", {"choices": ["体育"]})
    tasks = [task()] * unanswered + [task(mood, subject), task(subject, mood), task(mood)]
    path = save("a.json", json.dumps(tasks))
    assert [row.labels for row in read(path)[-3:]] == [("体育",), ("体育",), ()]
    (notice,) = notices(path)
    assert all(word in notice.message for word in ("mood", "正面", "subject", "--label-column"))
    for flag in ("mood", "annotations.mood"):
        assert labels(read(path, label_column=flag))[-3:] == ["正面"] * 3
