"""A report as a comment, judged by the HTML that it becomes."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from covanalyze.render.common.escape import markdown_cell_code, markdown_code, markdown_text
from covanalyze.render.documents.comment import MAX_COMMENT_BYTES, comment_body

RUN = "https://github.invalid/run"


def body_of(report):
    return comment_body(report, "key", "a" * 40, RUN, "en")


def rendered(text):
    return MarkdownIt("commonmark").enable("table").render(text)


@pytest.mark.parametrize(
    "text",
    [
        "@octocat and @org/team, `@in-ticks` \\@escaped @_under",
        "it's #12, team/shop#3, GH-4, &#35;5 and \\\\#6",
        "https://github.com/team/shop/issues/1 www.github.com/team/shop/pull/2",
        "<code>@octocat</code> `` ` @octocat | #1",
    ],
)
def test_the_users_text_notifies_nobody_and_reads_the_same(text):
    words, code, safe = markdown_text(text), markdown_code(text), html.escape(text)
    report = (
        f"# {words}\n\n- {code} {words} {code}\n\n"
        f"<details><summary><code>{safe}</code> {safe}</summary>\n\n"
        f"| A | B |\n| - | - |\n| {markdown_cell_code(text)} | {words} |\n\n"
        f"```python\n{text}\n```\n\n</details>\n"
    )
    page, code_element = rendered(body_of(report)), re.compile("<code.*?</code>", re.DOTALL)
    prose = html.unescape(re.sub("<[^>]*>", " ", code_element.sub(" ", page)))
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|/(issues|pull)/\d", prose)
    assert code_element.findall(page)[:-1] == code_element.findall(rendered(report))
    assert rendered(report) in re.sub("\u200b|&#8203;", "", page)


def test_a_long_report_ends_after_a_whole_section_with_its_folds_closed():
    section = "<details><summary>f</summary>\n\n```\n# {}\n```\n\n- @料金\n- last\n\n</details>\n\n"
    sections = section.format("</details>" * 50) * 300
    body = body_of(f"# Changes\n\n<details><summary>All</summary>\n\n{sections}</details>\n")
    assert MAX_COMMENT_BYTES - 1000 < len(body.encode()) <= MAX_COMMENT_BYTES
    page = rendered(body)
    assert page.count("<details>") == page.count("</details>") == page.count("<li>last") + 1
    assert "does not fit" in page.rpartition("</details>")[2]


def test_a_long_list_keeps_its_first_entries_and_a_long_table_goes_whole():
    entries = body_of("# Changes\n\n## Behaves differently\n" + "- an entry\n" * 9000)
    assert "- an entry\n\n> The rest" in entries
    assert MAX_COMMENT_BYTES - 20 < len(entries.encode()) <= MAX_COMMENT_BYTES
    table = body_of("# Changes\n\nTotals.\n\n## Cases\n\n| A |\n| - |\n" + "| a row |\n" * 9000)
    assert "Totals.\n\n> The rest" in table
