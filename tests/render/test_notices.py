"""A reader's notices reach the user, whatever the format."""

from pathlib import Path

import pytest

from covanalyze.base.notices import Notice
from covanalyze.render.common import notices
from covanalyze.render.common.templating import messages

TOPICS = sorted(
    path.name.partition(".")[0]
    for path in (Path(notices.__file__).parents[1] / "messages").glob("*.en.toml")
)


@pytest.mark.parametrize("topic", TOPICS)
def test_every_message_is_in_both_languages(topic):
    english, japanese = (
        {key.removesuffix("_one") for key in messages(topic, lang).entries} for lang in ("en", "ja")
    )
    # The English docstring of a generated helper stands in the helper's own source.
    assert english == {key for key in japanese if not key.startswith("helper_")}


def test_a_notice_stands_after_its_place():
    notice = Notice("notices", "heading", line=3).in_file("a.csv")
    assert notices.lines([notice], "en") == ["a.csv:3: How the input was read"]
    assert notices.for_standard_error([notice], "markdown", "en") == []
    assert notices.for_standard_error([notice], "csv", "ja") == [
        "covanalyze: note: a.csv:3: 入力の読み取り方"
    ]
