"""The column headings that people give lists of transitions and of test steps."""

from covanalyze.states.naming import folded
from covanalyze.tables import Row

_HEADINGS = {
    "case": "case test testcase id testid caseid testcaseid no no. # sequence scenario "
    "テスト ケース テストケース テストid 番号 シナリオ",
    "source": "from source state currentstate fromstate startstate sourcestate "
    "状態 現状態 現在の状態 前状態 遷移元 遷移前 遷移前の状態",
    "event": "event events trigger input イベント イベント列 入力 トリガー 操作",
    "data": "data eventdata データ",
    "guard": "guard condition ガード 条件 ガード条件",
    "action": "action actions expectedaction output アクション 動作 期待するアクション",
    "target": "to target next nextstate tostate endstate targetstate expectedstate "
    "次状態 次の状態 後状態 遷移先 遷移後 遷移後の状態 期待する状態 期待状態",
    "step": "step ステップ 手順",
    "note": "note notes remark remarks comment comments description memo 備考 説明 メモ コメント",
}
_MEANINGS = {word: meaning for meaning, words in _HEADINGS.items() for word in words.split()}


def meaning(heading: str) -> str | None:
    return _MEANINGS.get(folded(heading).replace("_", "").replace("-", ""))


def columns(header: Row) -> dict[str, int]:
    """Where each known heading first stands."""
    found = [(meaning(cell), index) for index, cell in enumerate(header.cells)]
    return {name: index for name, index in reversed(found) if name}


def cell_at(row: Row, index: int | None) -> str:
    return row.cells[index].strip() if index is not None and index < len(row.cells) else ""
