"""From the list of runs in the Prefect UI to the overview and a report, by clicks alone."""

import re
from contextlib import contextmanager

import pytest
from operating import NEVER_SOON, own_password, serving
from playwright.sync_api import expect
from support import cli_json, configure, free_port, invented, sample, write_jsonl

SCREENS = {"desktop": {"width": 1400, "height": 900}, "phone": {"width": 390, "height": 800}}
SECONDS = 90_000


@contextmanager
def signed_in(browser, origin, workspace, screen):
    """A tab on the list of runs. The UI has a form to sign in; the reports ask the browser."""
    user, password = own_password(workspace)
    known = {"username": user, "password": password}
    with browser.new_context(viewport=screen, http_credentials=known) as context:
        context.set_default_timeout(SECONDS)
        (tab := context.new_page()).goto(f"{origin}/v2/runs")
        tab.locator("input[type=password]").fill(f"{user}:{password}")
        tab.keyboard.press("Enter")
        yield tab


def test_a_run_made_with_no_server_shows_its_tasks_true_durations(browser, no_server, tmp_path):
    workspace, port = tmp_path / "news", free_port()
    origin = f"http://127.0.0.1:{port}"
    configure(workspace, NEVER_SOON)
    news = write_jsonl(tmp_path / "news.jsonl", invented(12_000, seed=1))
    seconds = cli_json("train", news, "-w", workspace, env=no_server)["seconds"]
    assert max(seconds.values()) > 1
    with (
        serving(workspace, "--port", port, **no_server),
        signed_in(browser, origin, workspace, SCREENS["desktop"]) as tab,
    ):
        tab.get_by_role("link", name=re.compile("^train news")).click()
        tab.get_by_role("tab", name="Task Runs").click()
        tab.get_by_role("link", name=re.compile("^estimate")).wait_for()
        listed = re.findall(
            r"^(\w+).*\nCompleted\n.*\n(\d+) seconds?$", tab.inner_text("main"), re.M
        )
        shown = {name: int(duration) for name, duration in listed}
        assert shown.keys() == {*seconds, "alert"} - {"merge"}
        for name in shown.keys() - {"alert"}:
            assert shown[name] == pytest.approx(seconds[name], abs=1), name

        tab.get_by_role("link", name="Deployments").click()
        tab.get_by_role("link", name=re.compile("^score-news")).click()
        tab.get_by_role("tab", name="Description").click()
        link = tab.get_by_role("link", name="Open the overview and the reports")
        expect(link).to_have_attribute("href", f"{origin}/reports/index.html", timeout=SECONDS)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_reports_are_reached_from_a_marked_run(browser, no_server, tmp_path, language):
    workspace, port = tmp_path / "news", free_port()
    origin = f"http://127.0.0.1:{port}"
    configure(workspace, f'language = "{language}"\n{NEVER_SOON}')
    write_jsonl(workspace / "inbox" / "labelled.jsonl", sample())
    (workspace / "inbox" / "cut.parquet").write_bytes(b"PAR1")
    with serving(workspace, "--port", port, **no_server):
        version = cli_json("train", "--workspace", workspace, env=no_server)["model_version"]
        for screen in SCREENS.values():
            with signed_in(browser, origin, workspace, screen) as tab:
                faults = []
                expect(tab.get_by_text("needs-attention").first).to_be_attached(timeout=SECONDS)
                tab.get_by_role("link", name=re.compile("⚠️ train news")).click()
                tab.get_by_role("tab", name="Artifacts").click()
                tab.locator("a[href*='/artifacts/']").filter(
                    has_text=re.compile("Promoted|已上线")
                ).first.click()
                tab.wait_for_url(f"{origin}/v2/artifacts/**")
                tab.reload()  # Prefect's run graph may go on drawing, and throw, once it is left
                tab.context.on("weberror", faults.append)
                tab.locator("a[href$='/reports/index.html']").click()

                expect(tab.get_by_text("cut.parquet").first).to_be_visible(timeout=SECONDS)
                expect(tab.locator("html")).to_have_attribute("lang", re.compile(language))
                tab.locator("a[href$='report.html']:visible").first.click()
                tab.wait_for_url(f"{origin}/reports/train/*/report.html")
                assert version in tab.content() and not faults
