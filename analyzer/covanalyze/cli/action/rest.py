"""The little of GitHub's REST API that a comment needs. The token goes to that API alone."""

import json
import re
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.parse import urljoin, urlsplit

_SECONDS = 30
_MOST_REDIRECTS = 5
_MOST_PAGES = 100
_NEXT = re.compile(r'<([^<>]+)>\s*;\s*rel="next"')


class ApiError(Exception):
    """`status` is None where there was no usable answer. The message never holds the token."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, address: str, token: str) -> None:
        if not re.match(r"https?://[^/]", address):
            raise ApiError("GITHUB_API_URL does not give the API's address")
        if not re.fullmatch(r"[!-~]+", token):
            raise ApiError("the token is empty, or has characters that no token has")
        self._address, self._token = address.rstrip("/"), token
        # No handler follows redirects. A proxy would see the token of a plain HTTP request.
        proxies = {kind: it for kind, it in request.getproxies().items() if kind == "https"}
        self._opener = request.OpenerDirector()
        for each in (request.ProxyHandler(proxies), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(each)

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        answer = self._exchange(method, self._address + path, body)[0]
        if not isinstance(answer, dict):
            raise ApiError("the API's answer is not an object")
        return answer

    def each(self, path: str) -> Iterator[dict[str, Any]]:
        """The items of a list, page after page."""
        url = f"{self._address}{path}?per_page=100"
        for _ in range(_MOST_PAGES):
            items, links = self._exchange("GET", url, None)
            if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
                raise ApiError("the API's answer is not a list of objects")
            yield from items
            if not (following := _NEXT.search(links)):
                return
            url = following[1]
        raise ApiError(f"the list has more than {_MOST_PAGES} pages")

    def _exchange(self, method: str, url: str, body: object) -> tuple[Any, str]:
        """The answer, and its `Link` header."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": "covanalyze",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        data = None if body is None else json.dumps(body).encode()
        try:
            for _ in range(_MOST_REDIRECTS):
                if urlsplit(url)[:2] != urlsplit(self._address)[:2]:
                    raise ApiError("the API points to another host, which is not given the token")
                asked = request.Request(url, data, headers, method=method)
                with self._opener.open(asked, timeout=_SECONDS) as reply:
                    status, about, content = reply.status, reply.headers, reply.read()
                if status in (301, 302, 307, 308) and about["Location"]:
                    url = urljoin(url, about["Location"])
                elif 200 <= status < 300:
                    return json.loads(content), ", ".join(about.get_all("Link", ()))
                else:
                    raise ApiError(self._hidden(f"{status} {_reason(content)}".strip()), status)
        except (OSError, HTTPException, ValueError) as error:
            raise ApiError(self._hidden(f"no usable answer from the API: {error}")) from None
        raise ApiError("the API redirects without end")

    def _hidden(self, text: str) -> str:
        return text.replace(self._token, "***")[:300]


def _reason(content: bytes) -> str:
    try:
        return str(json.loads(content)["message"])
    except (ValueError, LookupError, TypeError):
        return ""
