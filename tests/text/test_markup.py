import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsbayes.text.markup import plain_text


@pytest.mark.parametrize(
    ("marked_up", "text"),
    [
        ('<P class="a">甲<b>乙</b></P>\n<p>丙<br/>丁</p>', "\n甲乙\n丙\n丁\n"),
        ("甲<script>if (a<b) x('</p>')</script><style>p {}</style><!-- 注 -->乙", "甲乙"),
        ("甲<script>乙", "甲乙"),
        ("&ldquo;甲&rdquo;&#20057;&#x4e19;&amp;", "“甲”乙丙&"),
        ("甲&nbsp&nbsp;乙&nbspA", "甲  乙 A"),
        ("&lt;p&gt;甲&amp;amp;nbsp;乙", "\n甲 乙"),
        ("<![CDATA[甲]]>", "甲"),
    ],
)
def test_markup_is_removed(marked_up, text):
    assert plain_text(marked_up) == text


@pytest.mark.parametrize(
    "text",
    ["a<b", "a<b and c>d", "<红楼梦>", "<Titanic>", "/?a=1&copy=1&reg=2&nbsp=3", "AT&T", "R&D;"],
)
def test_ordinary_text_is_left_alone(text):
    assert plain_text(text) == text


@pytest.mark.parametrize("piece", ["<", "<a ", "<a b=", "<!--", "<script>", "&", "&amp;", "<b"])
def test_long_runs_of_unfinished_markup_end(piece):
    assert plain_text(piece * 50_000 + "甲").endswith("甲")


PIECES = [
    *"<>&;/= 甲",
    "p",
    "b",
    "amp;",
    "lt;",
    "gt;",
    "nbsp",
    "#60;",
    "script",
    "!--",
    "--",
    "<b>",
]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_a_second_pass_changes_nothing(text):
    once = plain_text(text)
    assert plain_text(once) == once
