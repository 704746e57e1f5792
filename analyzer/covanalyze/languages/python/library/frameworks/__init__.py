"""Facts about frameworks, one file for each. They hold whether or not it is installed."""

from importlib import import_module

for _name in ("click", "django", "fastapi", "flask", "http_clients", "pydantic", "sqlalchemy"):
    import_module(f"{__name__}.{_name}")
