"""Setting Django up before the user's module is imported, and keeping rows from its databases."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any


def set_up(request: dict[str, Any], stop: Callable[[str], None]) -> None:
    """From the project's settings, or else from the least that lets `request["apps"]` load."""
    django = importlib.import_module("django")
    if importlib.import_module("django.apps").apps.ready:
        return
    guard_databases(stop)
    settings = importlib.import_module("django.conf").settings
    if request["settings"]:
        sys.path += [] if request["root"] in sys.path else [request["root"]]
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", request["settings"])
    elif not settings.configured and "DJANGO_SETTINGS_MODULE" not in os.environ:
        settings.configure(
            INSTALLED_APPS=request["apps"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        )
    django.setup()


def guard_databases(stop: Callable[[str], None]) -> None:
    """Call `stop` in place of connecting. A driver written in C raises no audit event, and even a
    database in memory would answer otherwise than the one that a test has."""
    if "django.db" in sys.modules or "django.apps" in sys.modules:
        wrapper = importlib.import_module("django.db.backends.base.base").BaseDatabaseWrapper
        wrapper.connect = lambda self: stop("a database")
