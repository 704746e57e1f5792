"""GitHub on this computer: a mock of its REST API for comments, and a runner for action.yml.

The mock follows "REST API endpoints for issue comments" and "Using pagination in the REST API".
"""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import yaml

from support.command import ROOT

TOKEN = "ghs_onlyforthemock"
BOT = "github-actions[bot]"
_REFUSED = 403, {"message": "Resource not accessible by integration"}, {}
_NOT_FOUND = 404, {"message": "Not Found"}, {}


class MockApi(HTTPServer):
    """Pull request 7 of the repository `team/shop`, under a path as on GitHub Enterprise Server."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.comments, self.requests, self._ids = [], [], count(1)
        self.account, self.may_write = BOT, True
        # Called with a request's method and path. It may answer in place of the mock.
        self.interfere = lambda method, path: None

    def add(self, login, body):
        user = login and {"login": login}
        self.comments.append({"id": next(self._ids), "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method, path, query, sent):
        if (method, path) == ("GET", "/user"):
            is_app = self.account.endswith("[bot]")
            return _REFUSED if is_app else (200, {"login": self.account}, {})
        route = re.fullmatch(r"/(?:repos/team/shop|repositories/1)/issues/(.+)", path)
        if route and (method, route[1]) == ("GET", "7/comments"):
            return self._page(int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100))
        if not self.may_write:
            return _REFUSED
        if len(sent["body"]) > 65536:
            return 422, {"message": "Validation Failed"}, {}
        if route and (method, route[1]) == ("POST", "7/comments"):
            return 201, self.add(self.account, sent["body"]), {}
        for comment in self.comments:  # a token that may write may edit anyone's
            if route and (method, route[1]) == ("PATCH", f"comments/{comment['id']}"):
                comment["body"] = sent["body"]
                return 200, comment, {}
        return _NOT_FOUND

    def _page(self, page, size):
        last = -(-len(self.comments) // size)
        pages = {"prev": page - 1, "next": page + 1, "last": last}
        links = ", ".join(
            f'<{self.url}/repositories/1/issues/7/comments?per_page={size}&page={at}>; rel="{name}"'
            for name, at in pages.items()
            if 1 <= at <= last and at != page
        )
        return 200, self.comments[(page - 1) * size : page * size], {"link": links} if links else {}


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        api, url = self.server, urlsplit(self.path)
        path = url.path.removeprefix("/api/v3")
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        api.requests.append((self.command, path))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, body, headers = 401, {"message": "Bad credentials"}, {}
        else:
            status, body, headers = api.interfere(self.command, path) or api.answer(
                self.command, path, dict(parse_qsl(url.query)), sent
            )
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = handle_request

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with MockApi() as api:
        thread = threading.Thread(target=api.serve_forever, args=[0.01])
        thread.start()
        try:
            yield api
        finally:
            api.shutdown()
            thread.join()


def runner_variables(folder, event_name, payload):
    """What the runner gives every step. `folder` is its temporary one."""
    folder.mkdir(exist_ok=True)
    (folder / "event.json").write_text(json.dumps(payload))
    return {
        "GITHUB_API_URL": "",
        "GITHUB_EVENT_NAME": event_name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_JOB": "review",
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_REPOSITORY": "team/shop",
        "GITHUB_RUN_ID": "99",
        "GITHUB_SERVER_URL": "https://github.invalid",
        "GITHUB_SHA": "",
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_WORKFLOW": "CI",
        "RUNNER_TEMP": str(folder),
    }


class Outcome(NamedTuple):
    failed: bool
    log: str
    summary: str
    outputs: dict


def run_action(checkout, folder, variables, inputs, matrix=None):
    """Each step of action.yml after the installation, for which this Python stands in."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    python = folder / "covanalyze/bin/python"
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    known = {"github.token": TOKEN, "toJSON(matrix)": json.dumps(matrix, indent=2)}

    def expanded(text):
        def value(found):
            return known.get(found[1], "") if found[1].startswith("steps.") else known[found[1]]

        return re.sub(r"\$\{\{ (.+?) \}\}", value, text)

    assert inputs.keys() <= action["inputs"].keys()
    for name, declared in action["inputs"].items():
        known[f"inputs.{name}"] = inputs.get(name, expanded(declared["default"]))
    failed, log = False, ""
    (folder / "summary").write_text("")
    for step in action["runs"]["steps"][2:]:
        if "if" in step:
            needed = re.fullmatch(r"\$\{\{ !cancelled\(\) && (\S+) != '' \}\}", step["if"])[1]
            if not known.get(needed):
                continue
        (folder / "output").write_text("")
        own = {name: expanded(value) for name, value in step["env"].items()}
        shell = ["bash", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            shell, cwd=checkout, env=os.environ | variables | own, capture_output=True, text=True
        )
        failed, log = failed or done.returncode != 0, log + done.stdout + done.stderr
        for line in (folder / "output").read_text().splitlines():
            name, _, value = line.partition("=")
            known[f"steps.{step['id']}.outputs.{name}"] = value
    outputs = {name: expanded(each["value"]) for name, each in action["outputs"].items()}
    return Outcome(failed, log, (folder / "summary").read_text("utf-8"), outputs)
