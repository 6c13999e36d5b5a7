import subprocess
import sys

import pytest
from support import cli, cli_json, command, configure, sample, snapshot, write_jsonl


def assert_refused(done, *words):
    assert (done.returncode, done.stdout) == (2, "")
    assert 1 <= len(done.stderr.splitlines()) <= 2, done.stderr
    assert all(word in done.stderr for word in words), done.stderr


def test_each_command_prints_its_keys(server, tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", sample())
    env = {"NEWSBAYES_WORKSPACE": str(tmp_path / "w")}
    for words, keys in [
        (["ingest", news], "rows_read added updated duplicates rejected"),
        (["train"], "model_version promoted segmented accuracy macro_f1 report"),
        (["score", news, "--output", tmp_path / "out.csv"], "scored needs_review model_version"),
        (["evaluate", news], "accuracy macro_f1 ece report"),
        (["explain", "球队夺冠"], "predicted confidence terms"),
    ]:
        assert set(keys.split()) <= set(cli_json(*words, env=env))


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        ("text,label\n球队夺冠,体育\n联赛开幕,体育\n", [], ["one class '体育'", "Add articles"]),
        ("text,label\n！！,体育\n。。,财经\n", [], ["nothing but punctuation"]),
        ("text,label\n球队夺冠,体育\n", ["--label-column", "栏目"], ["栏目"]),
    ],
)
def test_bad_news_is_refused_and_leaves_the_workspace_as_it_was(
    server, tmp_path, content, flags, words
):
    (tmp_path / "news.csv").write_text(content, "utf-8")
    cli_json("init", "-w", tmp_path / "w")
    before = snapshot(tmp_path)
    assert_refused(cli("train", tmp_path / "news.csv", *flags, "-w", tmp_path / "w"), *words)
    assert snapshot(tmp_path) == before


def test_a_refused_first_command_leaves_no_workspace(server, tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", [{"text": "球队夺冠"}])
    assert_refused(cli("train", news, "-w", tmp_path / "w"), "No article has a label")
    assert not (tmp_path / "w").exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["train", "nowhere.csv"], "nowhere.csv does not exist"),
        (["score"], "There is no model"),
        (["explain", "？！"], "nothing but punctuation"),
        (["train", "--recipe", "svm"], "bayes"),
        (["ingest", "--encoding", "klingon"], "not an encoding"),
        (["withdraw", "news.csv"], "No ingested file"),
    ],
)
def test_a_slip_gets_plain_lines(tmp_path, words, expected):
    assert_refused(cli(*words, cwd=tmp_path), expected)
    assert not list(tmp_path.iterdir())


def test_the_help_has_every_command_in_a_group():
    text = command("--help")[1]
    assert text.index("Start") < text.index("demo") < text.index("Train and classify")
    assert "Other" not in text and "Commands" not in text


def test_an_unknown_setting_is_refused(tmp_path):
    configure(tmp_path, 'recipie = "paper"')
    assert_refused(cli("train", "-w", tmp_path), "Unknown setting recipie")


def test_a_dry_run_shows_the_reading_and_stores_nothing(tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", [{"标题": "球队\x1b[2J夺冠", "分类": "体育"}])
    done = cli("ingest", "--dry-run", news, cwd=tmp_path)
    assert "体育" in done.stdout and "\x1b" not in done.stdout
    assert list(tmp_path.iterdir()) == [news]


def test_a_terminal_without_chinese_gets_escapes(tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", [{"标题": "球队夺冠 é", "分类": "体育"}])
    words, env = ("ingest", "--dry-run", news, "-w", tmp_path / "w"), {"PYTHONIOENCODING": "ascii"}
    done = cli(*words, env=env)
    assert done.returncode == 0 and r"\u4f53\u80b2" in done.stdout
    assert cli_json(*words, env=env) == cli_json(*words)


_THREADS_AT_EXIT = """
import atexit, sys, threading
from newsbayes.__main__ import run

@atexit.register  # first, so it runs last
def busy_threads():
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    print("busy:", [f.f_code.co_name for f in frames.values() if f.f_code.co_name != "select"])

run()
"""


def test_a_run_leaves_no_thread_at_work_for_the_teardown(server, trained):
    """One that is inside a compiled library when Python ends would abort the process."""
    words = [sys.executable, "-c", _THREADS_AT_EXIT, "ingest", "-w", trained]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("busy: []\n")


def test_commands_that_only_read_do_not_import_prefect(trained):
    script = (
        "import sys; from newsbayes.cli.app import app\n"
        "for words, unused in [('--help', 'numpy'), ('status', 'scipy.sparse pyarrow'),\n"
        "                      ('files', ''), ('models list', ''), ('explain 球队', '')]:\n"
        "    app(words.split(), standalone_mode=False)\n"
        "    assert not {*unused.split(), 'prefect'} & set(sys.modules), words"
    )
    subprocess.run(
        [sys.executable, "-c", script], cwd=trained.parent, check=True, capture_output=True
    )
