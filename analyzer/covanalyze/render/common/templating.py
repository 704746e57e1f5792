"""Jinja2 templates and the message catalogues that word them."""

import tomllib
from functools import cache
from pathlib import Path

import jinja2

from covanalyze.render.common import escape

_RENDER = Path(__file__).parents[1]
TEMPLATES = _RENDER / "templates"


class Messages:
    """The catalogue `messages/<topic>.<lang>.toml`.

    An entry is a `str.format` pattern. Where `count` is 1, `<key>_one` is used if it exists.
    """

    def __init__(self, topic: str, lang: str) -> None:
        self.lang = lang
        self.entries: dict[str, str] = tomllib.loads(
            (_RENDER / "messages" / f"{topic}.{lang}.toml").read_text("utf-8")
        )

    def __call__(self, key: str, /, **values: object) -> str:
        singular = self.entries.get(f"{key}_one") if values.get("count") == 1 else None
        return (singular or self.entries[key]).format(**values)


@cache
def messages(topic: str, lang: str) -> Messages:
    return Messages(topic, lang)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": escape.markdown_text,
        "code": escape.markdown_code,
        "cell_code": escape.markdown_cell_code,
        "mermaid": escape.mermaid_text,
    }
    return environment


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


def fill(name: str, /, **values: object) -> str:
    """Render `templates/<name>`."""
    return template(name).render(**values)
