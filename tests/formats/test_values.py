from datetime import UTC, date, datetime

import pytest

from newsbayes.formats.records.dates import date_of
from newsbayes.formats.records.decoding import read_text
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.formats.records.values import label_of, name_of, text_of

SENTENCE = "主队在加时赛中以两分险胜，球迷在场外庆祝到深夜。"
TRADITIONAL = "主隊在延長賽中以兩分險勝，球迷在場外慶祝到深夜。"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("['\\r\\n  第一段', ' ', '第二段\\u3000']", "第一段\n第二段"),
        ('["<p>第一段</p>", "第二段"]', "第一段\n第二段"),
        ("第一段 \r\n第二段\0", "第一段\n第二段"),
        ("[]", ""),
        ("[组图] 开幕式 [完]", "[组图] 开幕式 [完]"),
        ("\x1b[32m获胜\x1b[0m", "获胜"),
        ({"rendered": "<p>获胜</p>"}, "获胜"),
        (float("nan"), ""),
        ("NULL", ""),
        (2024, "2024"),
    ],
)
def test_text(cell, text):
    assert text_of(cell) == text


@pytest.mark.parametrize(
    ("cell", "label"),
    [(1.0, "1"), ("1.0", "1"), (0, "0"), ("01", "01"), ("1.5", "1.5"), (" 体育\n", "体育")],
)
def test_labels(cell, label):
    assert label_of(cell) == label


@pytest.mark.parametrize("cell", [None, " ", "nan", float("nan"), [], "[]"])
def test_missing_labels(cell):
    assert label_of(cell) is None


def test_ids_stay_as_written():
    assert [name_of(cell) for cell in ("007", 10**24 + 1)] == ["007", f"1{'0' * 23}1"]


@pytest.mark.parametrize(
    "cell",
    [
        "2024年3月5日 08:30",
        "2024年03月05日 星期二 上午8时30分",
        "2024/3/5 8:30",
        "２０２４－０３－０５ ０８：３０",
        "2024-03-05T00:30:00Z",
        "[' 2024年03月05日 08:30\\u3000来源：', ' ']",
        "Tue, 05 Mar 2024 00:30:00 GMT",
        "2024-03-05 00:30:00 UTC",
        "2024/03/05 00:30:00 +0000",
        "2024/03/05 06:00 +05:30",
        "2024/3/5 8:30 GMT+8",
        "2024/3/5 8:30-10:00",
        "202403050830",
        "Tue Mar 05 08:30:00 CST 2024",
        "Tue Mar 05 2024 08:30:00 GMT+0800 (中国标准时间)",
        "2024年3月5日 早上8点半",
        1709598600,
        "1709598600000",
        {"$date": 1709598600000},
        45356 + 8.5 / 24,
        datetime(2024, 3, 5, 0, 30, tzinfo=UTC),
    ],
)
def test_times_are_in_beijing_time(cell):
    assert date_of(cell) == datetime(2024, 3, 5, 8, 30)


@pytest.mark.parametrize(
    "cell",
    [
        "2024.3.15",
        20240315,
        "15/03/2024",
        "3/15/2024",
        "15 March 2024",
        "Mar 15, 2024",
        date(2024, 3, 15),
    ],
)
def test_days(cell):
    assert date_of(cell) == datetime(2024, 3, 15)


@pytest.mark.parametrize(
    ("clock", "day", "hour"),
    [
        ("凌晨12:30", 14, 0),
        ("凌晨 1:30", 14, 1),
        ("中午12:30", 14, 12),
        ("中午1:30", 14, 13),
        ("下午3点30分", 14, 15),
        ("傍晚6:30", 14, 18),
        ("晚上21:30", 14, 21),
        ("晚上12:30", 15, 0),
    ],
)
def test_parts_of_the_day(clock, day, hour):
    assert date_of(f"2024年5月14日 {clock}") == datetime(2024, 5, day, hour, 30)


def test_an_evening_in_english():
    assert date_of("March 5, 2024 8:30 PM") == datetime(2024, 3, 5, 20, 30)


def test_text_that_lost_its_characters_is_garbage():
    assert is_garbage(
        SENTENCE.encode("gbk").decode(errors="replace").encode().decode("gbk", "replace")
    )
    assert is_garbage("2024年GDP增长5%，高于预期".encode("cp1252", "replace").decode())
    assert not is_garbage("夺冠了???")


@pytest.mark.parametrize("cell", ["7分钟前", "03/05/2024", "2024-13-45", "3月5日", 0, 1e300, None])
def test_unreadable_and_ambiguous_dates_are_dropped(cell):
    assert date_of(cell) is None


@pytest.mark.parametrize(
    ("text", "written", "read"),
    [
        (TRADITIONAL, "big5", "gb18030"),
        (SENTENCE, "utf-8", "gbk"),
        (SENTENCE, "utf-8", "latin-1"),
        (SENTENCE, "gbk", "utf-8"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 100])
def test_misread_text_is_garbage(text, written, read, repeats):
    assert is_garbage((text * repeats).encode(written).decode(read, "replace"))


@pytest.mark.parametrize(
    "text",
    [SENTENCE, TRADITIONAL, "鑫淼夺冠", "夺冠🎉🎉🎉🎉", "A café in Zürich", SENTENCE + "\ufffd"],
)
def test_rare_characters_are_not_garbage(text):
    assert not is_garbage(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_word_lists_are_read_in_the_usual_encodings(encoding, save):
    assert read_text(save("words.txt", "云计算\r\n区块链", encoding), None) == "云计算\n区块链"


def test_a_missing_word_list_is_a_plain_error(tmp_path):
    with pytest.raises(FileError, match=r"words\.txt"):
        read_text(tmp_path / "words.txt", None)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("体育,财经,体育", ("体育", "财经")),
        ("体育/篮球", ("体育/篮球",)),
        ("", ()),
    ],
)
def test_a_row_keeps_all_its_labels(cell, labels, save, read):
    (row,) = read(save("a.tsv", f"title\tlabel\n主队获胜\t{cell}\n"))
    assert (row.labels, row.label) == (labels, labels[0] if labels else None)
