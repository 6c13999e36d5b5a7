"""Each cause is planted among the control's articles, and the real model has to trip over it."""

import random
from dataclasses import replace

import polars as pl
import pytest
from evaluation.judging import TOPICS, WORDS_ONLY, Desk, article, news, vague

from newsbayes.evaluation.diagnosis import FIRST_TRIAL_FOLD, diagnose

CONTROL = news() + vague()


def found(desk):
    return {cause for cause, count in desk.metrics["causes"].items() if count} - {"unexplained"}


def blamed(desk, cause):
    return desk.table("errors").filter(pl.col("causes").list.contains(cause))


@pytest.mark.parametrize(
    ("toml", "remedies"),
    [("", {"recipe.toml"}), (WORDS_ONLY, {"ngrams.toml", "recipe.toml"})],
    ids=["character triples are not offered", "word pairs are"],
)
def test_the_control_has_errors_but_no_cause(tmp_path, toml, remedies):
    desk = Desk(tmp_path, CONTROL, toml)
    desk.report()
    assert desk.metrics["causes"]["unexplained"] >= 15
    assert found(desk) == set()
    assert {path.name for path in desk.out.glob("*.toml")} == {"encoder.toml", *remedies}


def test_too_short(tmp_path):
    desk = Desk(tmp_path, CONTROL + news(8, on_topic=0, neutral=3))
    desk.report()
    assert found(desk) == {"too_short"}
    assert blamed(desk, "too_short")["excerpt"].str.len_chars().unique().to_list() == [8]


def test_short_texts_that_do_well_are_not_blamed(tmp_path):
    short = news(20, on_topic=3, neutral=0) + news(1, on_topic=0, neutral=3)
    desk = Desk(tmp_path, CONTROL + short)
    desk.report()
    assert (desk.table("errors")["excerpt"].str.len_chars() == 8).any()
    assert "too_short" not in found(desk)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_doubtful_labels_are_found_and_the_workbook_mends_them(tmp_path, n_classes):
    openpyxl = pytest.importorskip("openpyxl")
    flipped = [row | {"label": "财经"} for row in news(4, ["体育"], seed=2)]
    desk = Desk(tmp_path, flipped + news(80, labels=list(TOPICS)[:n_classes]))
    desk.report()
    doubtful = desk.table("doubtful")
    assert found(desk) == {"doubtful_label"}
    assert doubtful.height >= 2
    assert set(doubtful["excerpt"]) <= {row["body"].replace("，", ",") for row in flipped}

    book = openpyxl.load_workbook(desk.out / "review.xlsx")
    for row in book.worksheets[0].iter_rows(min_row=2):
        row[0].value = "体育"
    book.save(tmp_path / "reviewed.xlsx")
    assert desk.ingest(tmp_path / "reviewed.xlsx").updated == doubtful.height


def test_copies_with_other_labels(tmp_path):
    exact, near = news(2, ["体育"], seed=2, on_topic=20, neutral=20)
    copies = [exact | {"label": "军事"}, {"body": near["body"] + "，完", "label": "科技"}]
    desk = Desk(tmp_path, [*CONTROL, exact, near, *copies])
    desk.report()
    rows = desk.table("conflicts").select("copies", "label", "other_labels").rows()
    assert sorted((kind, sorted([label, *others])) for kind, label, others in rows) == [
        ("exact", ["体育", "军事"]),
        ("near", ["体育", "科技"]),
        ("near", ["体育", "科技"]),
    ]


def test_a_thinly_covered_class(tmp_path):
    varied = [row | {"label": "杂谈"} for row in news(2, seed=2)]
    desk = Desk(tmp_path, CONTROL + varied)
    desk.report()
    assert found(desk) == {"thin_class"}
    assert set(blamed(desk, "thin_class")["label"]) == {"杂谈"}
    assert pl.read_csv(desk.out / "samples-needed.csv").rows() == [("杂谈", 8, 16)]


def test_a_small_class_that_does_well_is_not_thin(tmp_path):
    desk = Desk(tmp_path, news(labels=list(TOPICS)[:3]) + news(12, ["科技"]))
    assert diagnose(desk.judge(), {}).thin_classes == {}


def test_a_word_cut_apart_and_its_dictionary(tmp_path):
    """云芯片 is cut into 云 and 芯片, which are both words of another class."""
    planted = news(25, ["科技"], seed=2, on_topic=0, neutral=14, extra=["云芯片"])
    planted = [row | {"label": "财经"} for row in planted]
    desk = Desk(
        tmp_path, CONTROL + planted + news(30, ["科技"], seed=3, extra=["云", "云"]), WORDS_ONLY
    )
    desk.train()
    assert "cut_word" in found(desk)
    assert blamed(desk, "cut_word")["excerpt"].str.contains("云芯片").all()
    assert (desk.out / "dictionary.txt").read_text("utf-8") == "云芯片 nz\n"
    assert desk.trial("dictionary.toml").state == "Gain"

    # The files that suggested a dictionary cannot vouch for it.
    def unseen(seed):
        cut = news(25, ["科技"], seed=seed, on_topic=0, neutral=14, extra=["云芯片"])
        return [row | {"label": "财经"} for row in cut] + news(15, seed=seed + 1)

    desk.evaluate(unseen(10))
    paths = [desk.given(unseen(10) + unseen(20)[:20])]
    assert desk.trial("dictionary.toml", paths=paths).articles == 20


def test_a_cut_word_that_causes_no_error_gets_no_dictionary(tmp_path):
    desk = Desk(tmp_path, CONTROL + news(25, ["财经"], seed=2, extra=["云芯片"]))
    judged = desk.judge()
    desk.report(judged)
    assert diagnose(judged, {}).cut_words["word"].to_list() == ["云芯片"]
    assert not (desk.out / "dictionary.txt").exists()


def test_the_trial_folds_suggest_nothing(tmp_path):
    judged = Desk(tmp_path, CONTROL + news(25, ["财经"], seed=2, extra=["云芯片"])).judge()
    assert diagnose(judged, {}).cut_words["word"].to_list() == ["云芯片"]
    holds_it = pl.col("text").str.contains("云芯片")
    moved = judged.table.with_columns(
        fold=pl.when(holds_it).then(FIRST_TRIAL_FOLD).otherwise("fold")
    )
    assert diagnose(replace(judged, table=moved), {}).cut_words.is_empty()


def opinions(seed):
    generator = random.Random(seed)
    pairs = [("赞成", ["支持"]), ("反对", ["不", "支持"])] * 40
    return [article(generator, label, on_topic=0, extra=words) for label, words in pairs]


def test_a_lost_negation_and_keeping_it(tmp_path):
    (tmp_path / "stop.txt").write_text("的 不 没有 把", "utf-8")
    toml = f'{WORDS_ONLY}[text]\nstop_words = "../stop.txt"\nkeep_words = ["把"]\n'
    desk = Desk(tmp_path, opinions(0), toml)
    desk.report()
    assert found(desk) == {"lost_negation"}
    assert desk.plan(desk.out / "keep-words.toml").text.stop_words == ("的",)
    assert desk.trial("keep-words.toml").state == "Gain"

    result = desk.trial("keep-words.toml", paths=[desk.given(opinions(1) + opinions(0)[:10])])
    assert (result.state, result.articles) == ("Gain", 80)


def test_a_stopped_negation_that_tells_nothing_is_not_blamed(tmp_path):
    (tmp_path / "stop.txt").write_text("不", "utf-8")
    articles = CONTROL + news(10, seed=2, on_topic=0, neutral=14, extra=["不"])
    desk = Desk(tmp_path, articles, '[text]\nstop_words = "../stop.txt"\n')
    desk.report()
    assert desk.table("errors")["excerpt"].str.contains("不").any()
    assert "lost_negation" not in found(desk)
    assert not (desk.out / "keep-words.toml").exists()


def test_two_names_for_one_class_get_a_label_map(tmp_path):
    twin = [row | {"label": "证券"} for row in news(40, ["财经"], seed=2)]
    desk = Desk(tmp_path, news() + twin, '[labels]\nmap = { "股市" = "证券" }\n')
    desk.report()
    assert desk.plan(desk.out / "label-map.toml").label_map == {"股市": "财经", "证券": "财经"}
    assert desk.trial("label-map.toml").state == "No clear gain"
