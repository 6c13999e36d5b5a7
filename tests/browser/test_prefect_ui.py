"""From the list of runs in the Prefect UI to the overview and a report, by clicks alone."""

import re

import pytest
from operating import NEVER_SOON, serving
from playwright.sync_api import expect
from support import cli_json, configure, free_port, sample, write_jsonl

SCREENS = {"desktop": {"width": 1400, "height": 900}, "phone": {"width": 390, "height": 800}}
SECONDS = 90_000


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
            with browser.new_context(viewport=screen) as context:
                context.set_default_timeout(SECONDS)
                tab, faults = context.new_page(), []
                tab.goto(f"{origin}/v2/runs")
                expect(tab.get_by_text("needs-attention").first).to_be_attached(timeout=SECONDS)
                tab.get_by_role("link", name=re.compile("⚠️ train news")).click()
                tab.get_by_role("tab", name="Artifacts").click()
                tab.locator("a[href*='/artifacts/']").filter(has_text="Promoted").first.click()
                tab.wait_for_url(f"{origin}/v2/artifacts/**")
                tab.reload()  # Prefect's run graph may go on drawing, and throw, once it is left
                context.on("weberror", faults.append)
                tab.locator("a[href$='/reports/index.html']").click()

                expect(tab.get_by_text("cut.parquet").first).to_be_visible(timeout=SECONDS)
                expect(tab.locator("html")).to_have_attribute("lang", re.compile(language))
                tab.locator("a[href$='report.html']:visible").first.click()
                tab.wait_for_url(f"{origin}/reports/train/*/report.html")
                assert version in tab.content() and not faults
