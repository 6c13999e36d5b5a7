import shlex

import openpyxl
import pytest
from newsroom import Newsroom, crawl, publish_another
from support import command, command_json, configure, train

from newsbayes import UserError, load_model
from newsbayes.labels.draws import chosen, workbooks
from newsbayes.workspace.registry import read_registry


@pytest.fixture
def room(trained):
    room = Newsroom(trained)
    room.arrive(crawl(40, seed=1))
    return room


def export(room, *flags):
    """The command's result, and the workbook's rows."""
    result = command_json("review", *flags, "-w", room.store.root)
    names, *rows = openpyxl.load_workbook(result["output"]).active.values
    return result, [dict(zip(names, row, strict=True)) for row in rows]


def fill_in(room, result, column, values):
    """Types the values down a column, and ingests the workbook under another name."""
    workbook = openpyxl.load_workbook(result["output"])
    index = [cell.value for cell in workbook.active[1]].index(column) + 1
    for row, value in enumerate(values, start=2):
        workbook.active.cell(row, index, value)
    workbook.save(path := room.new_path(".xlsx"))
    room.ingest(path)


def test_after_a_rollback_the_guesses_are_the_live_models(room):
    publish_another(room.store.root)
    room.score()
    command("models", "rollback", "-w", room.store.root)
    live, rows = load_model(room.store.root), export(room)[1]
    guesses = live.predict([row["body"] for row in rows])
    assert rows and [(row["predicted"], row["model_version"]) for row in rows] == [
        (guess.predicted, live.version) for guess in guesses
    ]
    assert [row["confidence"] for row in rows] == sorted(row["confidence"] for row in rows)


def test_confirmed_rows_do_not_return_and_blank_ones_do(room):
    room.score()
    first, rows = export(room)
    fill_in(room, first, "confirmed", ["yes"] * 5)
    second, left = export(room)
    assert left == rows[5:] and second["waiting"] == first["waiting"] - 5
    final = {
        row["article_id"]: row for row in room.feed()[0] if row["final_label_from"] == "review"
    }
    assert {id: row["final_label"] for id, row in final.items()} == {
        row["article_id"]: row["predicted"] for row in rows[:5]
    }
    assert dict(chosen(room.store).rows()) == dict.fromkeys(final, "unsure")
    assert set(map(str, workbooks(room.store))) == {first["output"], second["output"]}


def test_a_row_whose_answer_is_a_dropped_label_does_not_return(room):
    configure(room.store.root, '[labels.map]\n"广告" = ""')
    room.score()
    result, rows = export(room)
    fill_in(room, result, "corrected_label", ["广告"])
    assert export(room)[1] == rows[1:]


def test_a_filled_in_audit_reaches_the_status(room):
    with pytest.raises(UserError, match="no prediction to audit"):
        export(room, "--audit", 10)
    room.score()
    result, rows = export(room, "--audit", 10)
    assert (result["exported"], result["waiting"], len(rows)) == (10, 40, 10)
    fill_in(room, result, "confirmed", ["yes"] * 10)
    fill_in(room, result, "corrected_label", ["旅游"] * 3)
    assert "All articles: 0.700 on 10" in command("status", "-w", room.store.root)[1]


def test_an_empty_queue_gives_an_empty_workbook_and_none_is_ever_replaced(room):
    result, rows = export(room)
    assert (result["exported"], rows) == (0, [])
    with pytest.raises(UserError, match="may hold corrections"):
        export(room, "--output", result["output"])


def test_a_selection_for_learning_is_recorded_and_its_words_are_valid_settings(room):
    room.arrive(crawl(500, seed=2))
    train(room.store.root)
    command(
        "models", "promote", read_registry(room.store).versions[-1].version, "-w", room.store.root
    )
    result, rows = export(room, "--learn", "--limit", 20)
    assert (result["exported"], result["waiting"], len(rows)) == (20, 540, 20)
    fill_in(room, result, "confirmed", ["✓"] * 20)
    assert (
        {"random", "typical"} <= set(chosen(room.store)["chosen"]) <= {"random", "typical", "thin"}
    )

    for toml in ("", '[classes]\n"体育" = ["女排"]\n[labels]', 'classes = { "体育" = ["女排"] }'):
        configure(room.store.root, toml)
        lines = command("review", "--learn", "-w", room.store.root)[1].partition("[classes]:\n")[2]
        for line in lines.splitlines():
            assert command(*shlex.split(line)[1:])[0] == 0
        classes = room.settings.classes
        assert classes.keys() == set(load_model(room.store.root).classes) and all(classes.values())
        assert not toml or (classes["体育"][0] == "女排" and classes["体育"][1:])


@pytest.mark.parametrize("files", ["catalogue/*-[0-9]*", "catalogue/totals-*", "lookup/*"])
def test_a_damaged_catalogue_or_index_gives_the_same_queue(room, files):
    room.score()
    room.arrive(crawl(40, seed=2))
    room.score()
    size, rows = command_json("status", "-w", room.store.root)["needs_review"], export(room)[1]
    paths = [path for path in room.store.cache.glob(files) if "contents" not in path.name]
    assert paths and size == len(rows) > 0
    for path in paths:
        path.write_bytes(path.read_bytes()[::-1])
    assert command_json("status", "-w", room.store.root)["needs_review"] == size
    assert export(room)[1] == rows
