"""A Flask application and its Click commands: the tests need no context and open no database."""

import re

from support.services import assert_all_pass, assert_caught, assert_has, copy, generate, of


def test_views_and_commands(tmp_path, monkeypatch):
    project = copy(tmp_path, monkeypatch)
    web = generate("notes/web.py")
    assert_has(of(web, "load_user"), "patched_g.user is None", "patched_g.user is user")
    assert_has(
        of(web, "create"),
        'current_app.config = {"LONGEST_NOTE": ',
        "raised.value.code == 413",
        "== (patched_jsonify.return_value, 201)",
        'jsonify.assert_called_once_with(error="text is required")',
    )
    assert_has(of(web, "delete"), "pytest.raises(Forbidden)", "db.commit.assert_not_called()")
    cli = generate("notes/cli.py")
    purge, count = of(cli, "purge"), of(cli, "count")
    assert_has(purge, 'value.message == "must be positive"', 'readouterr().out == "Purged notes')
    batches = re.findall(r'"purge"\)\(-?\d+, \w+, (\d+)\)', purge)
    assert batches and all(10 <= int(each) <= 500 for each in batches)
    assert {*re.findall(r'\(ctx, "(\w*)"\)', count)} == {"short", "long"}
    assert_has(count, "ctx.exit.side_effect = SystemExit()", 'readouterr().out == "No notes\\n"')
    assert_all_pass(project)
    assert_caught(
        project,
        {
            "create": ("notes/web.py", '(g.user["id"], text)', '(text, g.user["id"])'),
            "delete": ("notes/web.py", "abort(403)", "abort(401)"),
            "purge": ("notes/cli.py", "    db.commit()\n", ""),
            "count": ("notes/cli.py", "ctx.exit(1)", "ctx.exit(0)"),
        },
    )
