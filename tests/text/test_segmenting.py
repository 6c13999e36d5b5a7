import random
import subprocess
import unicodedata
from pathlib import Path

import opencc
import pytest
import rjieba
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sample
from tokens import token_words

from newsbayes import UserError
from newsbayes.fingerprint import article_id, fingerprint
from newsbayes.text import normalise as normalising
from newsbayes.text.class_names import class_names, respell
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import DictionaryWord, TextSpec
from newsbayes.text.tags import TAGS
from newsbayes.text.tokens import segment
from newsbayes.text.word_lists import NEGATIONS, default_stop_words, parse_dictionary


def tagged(text, spec):
    normalised, lengths, tags = segment([text], spec).row(0)
    return list(zip(token_words(normalised, lengths), (TAGS[tag] for tag in tags), strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ＶＩＰ车厢１１号", "vip车厢11号"),
        ("股市&nbsp上涨&nbsp;了&amp;跌", "股市 上涨 了&跌"),
        ("体\x00育\r\n\t新\u200b闻\ud800", "体 育 新闻"),
        ("國際體育新聞", "国际体育新闻"),
        ("<p>球队<b>夺冠</b></p>", "球队夺冠"),
        ("&#65313;股", "a股"),
    ],
)
def test_normalising(text, expected):
    assert normalise(text) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from("中国体育 \ud800<&")), max_size=4))
def test_tokens_join_up_to_the_text(texts):
    table = segment(texts, TextSpec())
    assert table.height == len(texts)
    for text, lengths, tags in table.iter_rows():
        assert sum(lengths) == len(text)
        assert len(lengths) == len(tags) and 0 not in lengths
        assert "Ａ" not in text and unicodedata.is_normalized("NFKC", text.replace("\u0307", ""))


@pytest.mark.parametrize("engine", ["rjieba", "jieba"])
def test_a_user_dictionary_keeps_words_whole_in_its_own_spec_only(engine):
    text = "星岚智驾系统搭载了Ｘ９芯片"
    dictionary = parse_dictionary("# a note\n星岚智驾 nz\n\nX9芯片 50\n", "words.txt")
    found = tagged(text, TextSpec(engine=engine, dictionary=dictionary))
    assert {("星岚智驾", "nz"), ("x9芯片", "n"), ("系统", "n"), ("搭载", "v")} <= set(found)
    assert "x9芯片" not in dict(tagged(text, TextSpec(engine=engine)))


def test_stop_words_keep_negations():
    assert "的" in default_stop_words()
    assert not NEGATIONS & set(default_stop_words())


def test_the_token_fingerprint_follows_what_shapes_tokens():
    plain = TextSpec().token_fingerprint()
    assert TextSpec(stop_words=("的",)).token_fingerprint() == plain
    assert TextSpec(engine="jieba").token_fingerprint() != plain
    assert TextSpec(dictionary=parse_dictionary("星岚", "")).token_fingerprint() != plain


def test_an_article_id_tells_title_from_body_only_when_there_are_both():
    assert article_id("球队夺冠", "") == article_id("", "球队夺冠")
    assert (
        len({article_id("球队", "夺冠"), article_id("球", "队夺冠"), article_id("", "球队夺冠")})
        == 3
    )


def test_labels_that_differ_by_case_width_or_spaces_are_one_class():
    uses = {"IT": 5, "it": 2, "ＩＴ": 1, "体 育": 1, "体育": 3, "足球": 1, "广告": 1}
    assert class_names(uses, {"足球": "体育", "广告": ""}) == {
        **dict.fromkeys(["IT", "it", "ＩＴ"], "IT"),
        **dict.fromkeys(["体 育", "体育", "足球"], "体育"),
        "广告": None,
    }
    assert respell(["it", "it", "新类"], ["IT"]) == {"it": "IT", "新类": "新类"}


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text("当是两国并于不应鱼生杭研大厦3.5%c+ ,。", max_size=30), max_size=4))
def test_tagging_each_word_once_gives_the_tokens_of_tagging_every_text(texts):
    texts = [*texts, "他来到了网易杭研大厦，心海里花开不应早于大年", sample()[0]["body"]]
    for text, lengths, tags in segment(texts, TextSpec()).iter_rows():
        ours = zip(token_words(text, lengths), (TAGS[tag] for tag in tags), strict=True)
        assert list(ours) == rjieba.tag(text)


def test_long_inputs_are_segmented_in_pieces_to_the_same_table(monkeypatch):
    texts = ["", *(article["body"] for article in sample()[:5]), ""]
    whole = segment(texts, TextSpec())
    monkeypatch.setattr("newsbayes.text.tokens._CHARS_AT_ONCE", 50)
    monkeypatch.setattr("newsbayes.text.engines._SLOTS", 16)  # so that words displace each other
    assert segment(texts, TextSpec()).equals(whole)


def test_nothing_that_opencc_would_change_is_passed_over(tmp_path):
    folder, out = Path(opencc.__file__).parent / "clib", tmp_path / "entries.txt"
    entries = []
    for path in folder.glob("share/opencc/TS*.ocd2"):
        dump = [folder / "bin" / "opencc_dict", "-i", path, "-o", out, "-f", "ocd2", "-t", "text"]
        subprocess.run(dump, check=True)
        entries += [line.split("\t")[0] for line in out.read_text("utf-8").splitlines()]
    convert, finds = normalising._simplifier().convert, normalising._may_be_traditional().search
    assert len(entries) > 4000
    assert [entry for entry in entries if convert(entry) != entry and not finds(entry)] == []


@pytest.mark.parametrize("engine", ["rjieba", "jieba"])
def test_a_frequency_of_zero_splits_a_known_word_and_a_guessed_one(engine):
    text = "他在台中参观了网易杭研大厦"
    assert {"参观", "杭研"} <= set(dict(tagged(text, TextSpec())))
    dictionary = tuple(DictionaryWord(word=word, frequency=0) for word in ("参观", "杭研"))
    words = [word for word, _ in tagged(text, TextSpec(engine=engine, dictionary=dictionary))]
    assert "".join(words) == text and not {"参观", "杭研"} & set(words)


def test_a_model_keeps_its_normaliser_when_a_newer_one_arrives(monkeypatch):
    stored = TextSpec().model_dump_json()
    monkeypatch.setitem(normalising._NORMALISERS, 2, str.upper)
    monkeypatch.setattr(normalising, "NORMALISER_VERSION", 2)
    old, new = TextSpec.model_validate_json(stored), TextSpec(normaliser=2)
    assert [segment(["Vip"], spec)["text"][0] for spec in (old, new)] == ["vip", "VIP"]
    assert old.token_fingerprint() != new.token_fingerprint()


def test_a_normaliser_that_this_release_lacks_is_refused():
    with pytest.raises(UserError, match="normaliser 99"):
        TextSpec.model_validate_json('{"normaliser": 99}')


def test_the_first_normaliser_reads_as_it_did_when_it_was_released():
    """If this fails, leave the digest: give the new behaviour a new version."""
    generator = random.Random(0)
    pieces = [
        *'體臺乾後Ａ１ｶ㎡ﬁİΣ，。 \t\n\x00\x1c\x85\u200b\ufe0f\ufffd\ue000<>&;a="',
        *("<p>", "</b>", "<br/>", "<td>", "<a href=x>", "<script>", "</script>", "<!--", "-->"),
        *("<![CDATA[", "]]>", "&amp;", "&lt;", "&gt;", "&nbsp", "&#65313;", "&copy;", "<o:p>"),
    ]
    texts = ["".join(generator.choices(pieces, k=12)) for _ in range(2000)]
    assert fingerprint(list(map(normalising.normaliser(1), texts))) == "11a8216b8b679dd7"
