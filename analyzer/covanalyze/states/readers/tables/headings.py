"""The column headings that people give lists of transitions and of test steps."""

import re

from covanalyze.states.machines.naming import folded
from covanalyze.tables import Row, conventions

_HEADINGS = {
    "case": "case test testcase id testid caseid testcaseid no no. # sequence scenario "
    "テスト ケース テストケース テストid 番号 シナリオ",
    "source": "from source state currentstate fromstate startstate sourcestate statename "
    "状態 現状態 現在の状態 前状態 遷移元 遷移前 遷移前の状態 "
    "状態名 現在状態 遷移元状態 遷移前状態",
    "event": "event events trigger input イベント イベント名 イベント列 入力 トリガー 操作",
    "data": "data eventdata データ",
    "guard": "guard guards condition guardcondition ガード 条件 ガード条件 遷移条件",
    "action": "action actions expectedaction output effect "
    "アクション 動作 処理 出力 期待するアクション",
    "target": "to target next nextstate tostate endstate targetstate expectedstate "
    "次状態 次の状態 後状態 遷移先 遷移後 遷移後の状態 期待する状態 期待状態 "
    "遷移先状態 遷移後状態",
    "name": "name 名前 名称",
    "step": "step ステップ 手順",
    "note": "note notes remark remarks comment comments description memo 備考 説明 メモ コメント",
}
_MEANINGS = {word: meaning for meaning, words in _HEADINGS.items() for word in words.split()}


def meaning(heading: str) -> str | None:
    """Whatever footnote or aside follows the heading, as in `Guard (optional)`."""
    text = folded(conventions.split_reference(heading)[0]).replace("_", "").replace("-", "")
    aside = re.fullmatch(r"(\w+)\(\w+\)", text)
    if aside and _MEANINGS.get(aside[1]) in ("guard", "action"):
        text = aside[1]
    return _MEANINGS.get(text)


def columns(header: Row) -> dict[str, int]:
    """Where each known heading first stands."""
    found = [(meaning(cell), index) for index, cell in enumerate(header.cells)]
    return {name: index for name, index in reversed(found) if name}
