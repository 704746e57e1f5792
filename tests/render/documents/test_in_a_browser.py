"""The HTML page and the Mermaid diagrams, in Chromium."""

import re
import shutil

import pytest

from covanalyze.render.documents import diagrams
from support.command import REVIEW, run
from support.reports import analysis, npm_file

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    # Workers are forked, which is best done before the browser's driver is running.
    for name in ("shipping.py", "awkward.py", "."):
        analysis(name)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))

    def show(html):
        (tmp_path / "page.html").write_text(html, "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert faults == []


def lit_lines(page):
    return page.eval_on_selector_all("#f0 .line.lit", "all => all.map(one => +one.dataset.line)")


def test_choosing_a_row_lights_its_route_in_the_source_and_the_graph(show):
    pytest.importorskip("pygraphviz", reason="needs the draw extra")
    page = show(analysis("shipping.py").render("html"))
    assert lit_lines(page) == []
    page.locator("#f0 tr[data-route]", has_text="ValueError").click()
    assert lit_lines(page) == [5, 6]
    nodes = [text.split()[0] for text in page.locator("#f0 .node.lit").all_text_contents()]
    assert sorted(nodes) == ["D1:", "exit", "raise", "shipping_fee"]
    assert page.locator("#f0 .edge.lit").count() == 3

    page.keyboard.press("ArrowDown")
    assert lit_lines(page)[:3] == [5, 7, 8]
    assert page.locator("#f0 tr[aria-selected=true] td").first.inner_text() == "2"
    page.keyboard.press("Escape")
    assert page.locator(".lit").count() == 0

    assert page.locator("#f0 .line.dead").all_inner_texts() == ["        fee = 100"]
    assert "never true" in page.locator("#f0 .why").inner_text()
    assert "fee = 100" in page.locator("#f0 .node.dead").text_content()


def test_a_finding_links_to_its_folded_function_and_the_theme_turns(show):
    page = show(analysis(".").render("html", lang="ja"))
    assert page.locator(".function[open]").count() == 0
    page.locator(".finding.dead a", has_text="shipping_fee").click()
    assert "shipping_fee" in page.locator(".function[open] h3").inner_text()
    page.fill("#filter", "ADMISSION")
    assert page.locator(".function:visible").count() == 2
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    page.click("#theme")
    assert page.evaluate(colour) == light


def test_source_text_stays_text_on_the_page(show):
    page = show(analysis("awkward.py").render("html"))
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    shown = page.locator("#f0 .line > code").all_text_contents()
    assert shown == (REVIEW / "awkward.py").read_text("utf-8").split("\n")[3:15]


def test_without_the_drawing_extra_the_rest_still_works(show, monkeypatch):
    monkeypatch.setattr(diagrams, "find_spec", lambda name: None)
    page = show(analysis("shipping.py").render("html"))
    assert page.locator("svg").count() == 0
    assert "pip install" in page.inner_text("main")
    page.locator("#f0 tr[data-route]", has_text="ValueError").click()
    assert lit_lines(page) == [5, 6]


def test_the_real_mermaid_draws_the_source_text(show):
    page = show("<!doctype html><meta charset=utf-8><body>")
    page.add_script_tag(path=npm_file("mermaid/dist/mermaid.min.js"))
    blocks = re.findall("^```mermaid\n(.*?)^```$", analysis(".").render(), re.S | re.M)
    assert len(blocks) == 6
    for block in [*blocks, run("cfg", REVIEW).stdout]:
        assert page.evaluate("text => mermaid.parse(text).then(Boolean)", block)
    [awkward] = [block for block in blocks if "markup" in block]
    drawn = page.evaluate(
        """async text => {
            document.body.innerHTML = (await mermaid.render("drawn", text)).svg;
            return [...document.querySelectorAll(".node")].map(node => node.textContent);
        }""",
        awkward,
    )
    # Mermaid wraps a long label where it has spaces.
    drawn = {"".join(label.split()) for label in drawn}
    for line in (REVIEW / "awkward.py").read_text("utf-8").split("\n")[4:15]:
        wanted = "".join(line.strip().removeprefix("if ").removesuffix(":").split())
        assert any(re.sub(r"^D\d:", "", label) == wanted for label in drawn), line
