"""The database's settings, from DATABASE_URL."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

SQLITE_FILE = "db.sqlite3"
SQLITE = {
    "init_command": "PRAGMA synchronous=FULL",  # WAL is a property of the file, set by `prepare`.
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
}
# Without these, a server that vanishes in a failover would hold a connection for a quarter of an hour.
NETWORK = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
POOL = {"min_size": 1, "timeout": 0.25, "max_idle": 60, "reconnect_timeout": 2}


def configured(home: Path) -> dict[str, Any]:
    if not (url := os.environ.get("DATABASE_URL")):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / SQLITE_FILE, "OPTIONS": SQLITE}
    if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")
    database: dict[str, Any] = environ.Env.db_url_config(url)
    if url.startswith("sqlite://"):
        return database | {"OPTIONS": SQLITE}
    if not database.get("NAME"):
        raise ImproperlyConfigured("DATABASE_URL must end in a database's name: postgres://user:password@host/name.")
    if not find_spec("psycopg_pool"):
        raise ImproperlyConfigured("DATABASE_URL needs the extra `postgres`. In the clone: pip install '.[postgres]'")
    options = NETWORK | database.get("OPTIONS", {}) | {"pool": POOL | {"max_size": pool_size()}}
    return database | {
        "ENGINE": "agentplatform.postgres",
        "OPTIONS": options,
        "CONN_MAX_AGE": 0,
        "CONN_HEALTH_CHECKS": True,
    }


def pool_size() -> int:
    size = os.environ.get("AGENTPLATFORM_DATABASE_POOL") or "8"
    if not size.isdecimal() or int(size) < 3:
        raise ImproperlyConfigured("AGENTPLATFORM_DATABASE_POOL must be a number of connections, at least 3.")
    return int(size)
