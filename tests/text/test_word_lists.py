import pytest

from newsbayes.errors import UserError
from newsbayes.formats.records.notices import dictionary_notices
from newsbayes.text.word_lists import parse_dictionary


def entries(text):
    return [(e.word, e.frequency, e.tag) for e in parse_dictionary(text, "words.txt")]


@pytest.mark.parametrize(
    "line",
    [
        "AB/CD协议\t30",
        "两个 词",
        "Nova X",
        "云原生 12s",
        "云原生 5 nz 多",
        f"云原生 {2**32}",
        "卡尔·本茨",
    ],
)
def test_an_odd_line_is_passed_over_and_named(line):
    text = f"# a note\n星澜链盒 \t 900\n\n{line}\n"
    assert entries(text) == [("星澜链盒", 900, "n")]
    (notice,) = dictionary_notices(text, "words.txt")
    assert notice.file == "words.txt"
    assert f"line 4 “{' '.join(line.split())}”" in notice.message


def test_a_sound_dictionary_gives_no_notice():
    text = "# a note\nNova x\n星岚 50 NZ\nC#\n"
    assert entries(text) == [("c#", None, "n"), ("nova", None, "x"), ("星岚", 50, "nz")]
    assert dictionary_notices(text, "words.txt") == []


def test_a_file_without_any_entry_is_refused():
    with pytest.raises(UserError, match=r"words\.txt is not a dictionary"):
        entries("星岚,100\n" * 6)


def test_the_frequency_0_is_kept():
    assert entries("杭研 0") == [("杭研", 0, "n")]
