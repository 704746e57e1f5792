import json

import jsonschema

from covanalyze.render.recognition import is_ours
from support.command import run, write
from support.reports import analysis, npm_file


def results(log):
    return [
        (one["ruleId"], one["locations"][0]["physicalLocation"], one)
        for one in log["runs"][0]["results"]
    ]


def test_the_log_is_valid_and_points_at_the_source(tmp_path, monkeypatch):
    schema = npm_file("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")
    source = (
        "def f(年: int, s: str):\n"
        "    if 年 > 5 and 年 > 0:\n"
        "        return 1\n"
        "    if s == '{0}[a]' and 年 > 9:\n"
        "        return 2\n"
        "    return 3\n"
    )
    write(tmp_path, {"a b/料金.py": source, "broken.py": "def g(:\n  pass\n"})
    monkeypatch.chdir(tmp_path)
    outcome = run("cdc", ".", "--format", "sarif")
    log = json.loads(outcome.stdout)
    jsonschema.validate(log, json.loads(schema.read_text("utf-8")))
    assert outcome.exit_code == 2
    assert log["runs"][0]["invocations"][0]["executionSuccessful"] is False
    [(_, place, dead)] = [one for one in results(log) if one[0] == "dead-code"]
    assert place == {
        "artifactLocation": {"uri": "a%20b/%E6%96%99%E9%87%91.py"},
        "region": {"startLine": 4, "startColumn": 8, "endLine": 4, "endColumn": 31},
    }
    assert r"{{0}}\[a\]" in dead["message"]["text"]


def test_a_constant_condition_in_a_live_decision_is_reported(tmp_path):
    write(tmp_path, {"m.py": "def f(a: int):\n    if a > 5 and a > 0:\n        return 1\n"})
    log = json.loads(run("cdc", tmp_path, "--conditions", "evaluated", "--format", "sarif").stdout)
    [(rule, place, result)] = results(log)
    assert (rule, place["region"]["startColumn"]) == ("constant-condition", 18)
    assert result["message"]["text"].startswith("a > 0 is never false")


def test_accepted_dead_code_is_a_note_and_raises_no_alert():
    log = json.loads(analysis("Admission.java").render("sarif"))
    schema = npm_file("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")
    jsonschema.validate(log, json.loads(schema.read_text("utf-8")))
    [(_, place, _)] = results(log)
    [note] = log["runs"][0]["invocations"][0]["toolExecutionNotifications"]
    assert note["properties"] == {"justification": "switched on for one day a year"}
    assert note["locations"][0]["physicalLocation"]["region"] != place["region"]


def test_a_log_with_suppressed_results_is_still_ours(tmp_path):
    log, file = json.loads(analysis("Admission.java").render("sarif")), tmp_path / "old.sarif"
    assert is_ours(file, json.dumps(log).encode())
    log["runs"][0]["results"][0]["suppressions"] = [{"kind": "inSource", "justification": "kept"}]
    assert is_ours(file, json.dumps(log).encode())
