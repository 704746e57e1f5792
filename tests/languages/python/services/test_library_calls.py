"""Stubs that behave as the library would: what they raise, what they give, and where they end."""

from support.command import write
from support.services import assert_all_pass, assert_has, generate, of

SOURCE = """
import argparse, json, subprocess
from fastapi import HTTPException

def exit_status(runner):
    try:
        runner.run()
    except subprocess.CalledProcessError as error:
        return f"{error.cmd} gave {error.returncode}"
    except json.JSONDecodeError as error:
        return error.msg
    return "fine"

def optional(client):
    try:
        return client.fetch()
    except HTTPException as error:
        if error.status_code == 404:
            return None
        raise

def checked(parser: argparse.ArgumentParser, jobs: int):
    if jobs < 1:
        parser.error("too few jobs")
    return jobs

async def cached(cache):
    return 1 if await cache.get("key") else 0

def _signed(*parts, user):
    return len(parts), user

def passing_on(*args, **kwargs):
    return _signed(*args, **kwargs)
"""


def test_rows_follow_what_the_real_call_would_do(tmp_path, monkeypatch):
    write(tmp_path, {"calling.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    tests = generate("calling.py")
    assert_has(of(tests, "exit_status"), '== "command gave 1"', '== "Expecting value"')
    assert_has(of(tests, "optional"), '"status_code", 404')
    assert_has(of(tests, "checked"), "pytest.raises(SystemExit)", 'once_with("too few jobs")')
    assert_has(of(tests, "cached"), 'cache.get.assert_awaited_once_with("key")')
    assert_has(of(tests, "passing_on"), "user")
    assert_all_pass(tmp_path)
