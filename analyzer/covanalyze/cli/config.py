"""Defaults from `covanalyze.toml`, or from `[tool.covanalyze]` in `pyproject.toml`."""

import os
import stat
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import click

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.cli.destination import check_inside
from covanalyze.criteria.options import ALIASES

_TYPED_ONLY = {"run": "executes your code", "force": "replaces people's files"}


class Config(NamedTuple):
    path: Path
    settings: dict[str, Any]


def find_config(start: Path) -> Config | None:
    """The nearest one, looking no further up than the root of the repository."""
    for folder in (start, *start.parents):
        for name in ("covanalyze.toml", "pyproject.toml"):
            path = folder / name
            if os.path.isfile(path) and not _is_a_strangers(path) and (config := _read(path)):
                return config
        if os.path.exists(folder / ".git"):
            break
    return None


def _is_a_strangers(path: Path) -> bool:
    """Anyone can leave a file in a folder such as /tmp, above someone else's work."""
    return bool(path.parent.stat().st_mode & stat.S_ISVTX) and path.lstat().st_uid != os.getuid()


def _read(path: Path) -> Config | None:
    own = path.name == "covanalyze.toml"
    text = read_text(path)
    if not own and "covanalyze" not in text:  # so another tool's broken table does not stop us
        return None
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}", str(path)) from None
    tools = document.get("tool")
    settings = tools.get("covanalyze") if isinstance(tools, dict) else None
    if isinstance(settings, dict):
        return Config(path, settings)
    return Config(path, document) if own else None


def defaults(
    config: Config, command: click.Command, common: click.Command, commands: Collection[str]
) -> dict[str, Any]:
    """The command's defaults, by the names of its parameters.

    A table named after a command speaks to it alone. Keys at the top are the options of `common`;
    another command takes those that it shares, but for the format and the output, which differ.
    """
    found: dict[str, Any] = {}
    own, shared = _options(command), _options(common)
    tables = {key: value for key, value in config.settings.items() if isinstance(value, dict)}
    for key, value in config.settings.items():
        if key in tables:
            continue
        option = _option(config, key, shared)
        flag = _flag(key)
        alike = own.keys() == shared.keys() or flag not in ("format", "output")
        _value(config, key, option, value)
        if flag in own and alike:
            found[own[flag].name or ""] = _value(config, key, own[flag], value)
    for name, table in tables.items():
        if ALIASES.get(name, name) not in commands:
            raise InputError(f"[{name}] is not a command{_near(name, commands)}", str(config.path))
        for key, value in table.items() if ALIASES.get(name, name) == command.name else ():
            option = _option(config, key, own)
            found[option.name or ""] = _value(config, key, option, value)
    return found


def _flag(key: str) -> str:
    return key.lower().replace("_", "-")


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        flag[2:]: option
        for option in command.params
        for flag in option.opts
        if isinstance(option, click.Option) and flag.startswith("--")
    }


def _near(name: str, known: Collection[str]) -> str:
    import difflib

    return "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))


def _option(config: Config, key: str, options: dict[str, click.Option]) -> click.Option:
    if _flag(key) not in options:
        raise InputError(f"{key} is not an option{_near(_flag(key), options)}", str(config.path))
    return options[_flag(key)]


def _value(config: Config, key: str, option: click.Option, value: Any) -> Any:
    """The value as the command line would give it, checked as the command line's would be."""
    if (flag := _flag(key)) in _TYPED_ONLY and value:
        message = f"{flag} {_TYPED_ONLY[flag]}, so it counts only on the command line: use --{flag}"
        raise InputError(message, str(config.path))
    items = value if isinstance(value, list) else [value]
    joined = _flag(key) == "fail-on" and not option.multiple
    if isinstance(value, list) and not (option.multiple or joined):
        raise InputError(f"{key} takes one value, not a list", str(config.path))
    if any(isinstance(item, bool) != option.is_flag for item in items):
        wanted = "true or false" if option.is_flag else "a value other than true or false"
        raise InputError(f"{key} takes {wanted}", str(config.path))
    if any("\0" in str(item) for item in items):
        raise InputError(f"{key} holds a null character", str(config.path))
    texts = [item if option.is_flag else str(item) for item in items]
    if isinstance(option.type, click.Path):
        # A slash at the end of `output` says that it is a folder.
        texts = [str(config.path.parent / it) + "/" * it.endswith("/") for it in texts]
        for text in texts if flag != "output" else ():  # which is checked as it is used
            check_inside(Path(text), config.path, key)
    elif flag == "python" and os.path.exists(config.path.parent / texts[0]):  # else a command
        texts = [os.path.normpath(config.path.parent / texts[0])]
    given = texts if option.multiple else ",".join(texts) if joined else texts[0]
    try:
        option.process_value(click.Context(click.Command(None)), given)
    except click.BadParameter as error:
        raise InputError(f"{key}: {error.message}", str(config.path)) from None
    return given
