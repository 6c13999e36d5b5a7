import base64
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import lxml.html
import polars as pl
import pytest
from playwright.sync_api import expect
from reports.history import LONG_NAMES

PHONE = {"width": 390, "height": 844}
KINDS = ["report", "study", "overview"]
LISTED = "#listed .error:not([hidden])"


def open_all(page, path):
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")


def pairs_listed(page):
    return set(page.locator(f"{LISTED} b").all_text_contents())


def test_a_cell_leads_to_all_its_errors(page, many_errors):
    errors = pl.read_parquet(many_errors.with_name("errors.parquet"))
    of_cell = errors.filter(label="财经", predicted="体育")
    assert of_cell.height >= 400
    page.goto(many_errors.as_uri())
    page.locator(".matrix a", has_text=str(of_cell.height)).click()

    expect(page.locator(LISTED)).to_have_count(of_cell.height)
    expect(page.locator("#errors")).to_be_in_viewport()
    expect(page.locator("#tally")).to_contain_text(f"{of_cell.height} of {of_cell.height}")
    places = page.locator(f"{LISTED} .place").all_text_contents()
    assert sorted(places) == sorted(f"{f}, row {n}" for f, n in of_cell["file", "position"].rows())
    file = page.get_by_role("link", name="All errors").get_attribute("href")
    assert set(pl.read_csv(many_errors.with_name(file))["position"]) == set(errors["position"])


def test_crawled_text_stays_text(page, many_errors):
    page.goto(f"{many_errors.as_uri()}#pair-0")
    for listed in ("#listed > .error", "#others .error"):
        error = page.locator(listed, has_text="{file}<img onerror").first
        expect(error.locator(".place")).to_contain_text("</script><img src=x")
    expect(page.locator("#listed img, #listed script")).to_have_count(0)


def test_the_filter_and_the_list_agree_after_back_forward_and_reload(page, many_errors):
    page.goto(many_errors.as_uri())
    choice, everything = page.locator("#pair"), pairs_listed(page)
    names = choice.locator("option").evaluate_all("all => all.map(option => option.dataset.name)")
    assert len(everything) > 2

    def shows(pair):
        expect(choice).to_have_value(pair)
        expected = {names[int(pair) + 1]} if pair else everything
        page.wait_for_function(
            "([s, n]) => document.querySelector(s).dataset.listed === n", arg=["#pair", pair]
        )
        assert pairs_listed(page) == expected

    page.click(".matrix a[href='#pair-0']")
    shows("0")
    choice.select_option("1")
    shows("1")
    page.reload()
    shows("1")
    page.click(".up a")
    for move, pair in ((page.go_back, "1"), (page.go_back, "0"), (page.go_back, "")):
        move()
        shows(pair)
    page.go_forward()
    shows("0")


def test_the_evidence_is_marked_in_the_text_shown(page, many_errors):
    page.goto(many_errors.as_uri())
    error = page.locator(LISTED).first
    word = error.locator(".term.predicted").first.inner_text().split()[0]
    mark = error.locator("mark.predicted", has_text=word).first
    expect(mark).to_be_visible()
    expect(mark).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_phone_needs_no_sideways_scrolling(page, sites, language, kind):
    page.set_viewport_size(PHONE)
    open_all(page, sites[language][kind])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("width", [390, 1280])
def test_forty_long_names_can_be_read_whole(page, sites, width):
    page.set_viewport_size(PHONE | {"width": width})
    open_all(page, sites["en"]["report"])
    heads = page.locator(".matrix tbody th div")
    assert [text.partition(" ")[2] for text in heads.all_inner_texts()] == sorted(LONG_NAMES)
    is_whole = (
        "e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth"
    )
    assert page.locator(".matrix th div, td.name").evaluate_all(f"all => all.every({is_whole})")
    legends = "".join(chart_texts(page))
    assert legends.count(LONG_NAMES[0][:4]) == sum(name in legends for name in LONG_NAMES) > 30


def chart_texts(page):
    for source in page.locator("img").evaluate_all("all => all.map(image => image.src)"):
        yield from ElementTree.fromstring(base64.b64decode(source.partition(",")[2])).itertext()


@pytest.mark.parametrize("kind", KINDS)
def test_a_printed_page_holds_everything(page, sites, kind, tmp_path):
    path = sites["zh"][kind]
    page.goto(f"{path.as_uri()}#pair-1")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    command = ["pdftotext", "-raw", tmp_path / "page.pdf", "-"]
    printed = squeezed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    source = lxml.html.fromstring(path.read_text("utf-8"))
    wanted = "//h2 | //pre | //td | //*[@class='text'] | //*[@class='sum']/span"
    parts = [squeezed(part.text_content()) for part in source.xpath(wanted)]
    assert len(parts) > 100
    assert [part for part in parts if part not in printed] == []


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_overview_and_a_report_lead_to_each_other(page, sites, language):
    pages = sites[language]
    page.goto(pages["overview"].as_uri())
    page.click("#live + p a")
    assert page.url == pages["report"].as_uri()
    page.click(".up a")
    assert page.url == pages["overview"].as_uri()
    assert page.get_attribute("html", "lang") == {"en": "en", "zh": "zh-Hans"}[language]


@pytest.mark.parametrize("kind", KINDS)
def test_a_chinese_page_has_no_english_prose(page, sites, kind):
    open_all(page, sites["zh"][kind])
    page.evaluate("document.querySelectorAll('pre, code, .place').forEach(code => code.remove())")
    text = "\n".join([page.title(), page.inner_text("body"), *chart_texts(page)])
    words = set(re.findall(r"(?<![\w./`\[-])[A-Za-z]{3,}(?![\w./\]-])", text, re.ASCII))
    assert words <= {"IDF", "bayes", "paper", "rjieba", "workspace"}


def test_a_second_click_on_a_cell_leads_to_its_errors_again(page, many_errors):
    page.set_viewport_size(PHONE)
    page.goto(many_errors.as_uri())
    for _ in range(2):
        page.locator("#confusion").evaluate("e => e.scrollIntoView()")
        expect(page.locator("#errors")).not_to_be_in_viewport()
        page.click(".matrix a[href='#pair-0']")
        expect(page.locator("#errors")).to_be_in_viewport()


# Brings a table's last cell into view, and names the headers of it that cannot be seen then.
LOST_HEADERS = """table => {
  const row = table.rows[table.rows.length - 1], cell = row.lastElementChild;
  (cell.offsetParent ? cell : row).scrollIntoView({block: "end", inline: "end"});
  const head = [...table.rows[0].cells].findLast(each => each.offsetParent);
  return [head, row.cells[0]].filter(each => {
    const box = each.getBoundingClientRect();
    const x = each === head ? Math.min(box.right, innerWidth) - 3 : box.left + 3;
    return !each.contains(document.elementFromPoint(x, box.top + box.height / 2));
  }).map(each => `${table.id}.${table.className}: ${each.textContent}`);
}"""


@pytest.mark.parametrize("kind", KINDS)
def test_headers_and_the_first_column_stay_in_view_on_a_phone(page, sites, kind):
    page.set_viewport_size(PHONE)
    open_all(page, sites["en"][kind])
    tables = page.locator("table").all()
    assert len(tables) > 3
    assert [lost for table in tables for lost in table.evaluate(LOST_HEADERS)] == []
