"""Django's PostgreSQL backend, whose pool would wait as long for a server that is down as for a free connection."""

import threading
from contextlib import suppress
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

WAITS = 20
"""Each lasts the pool's `timeout`."""
knocking = threading.Lock()
"""One at a time, or a busy pool would be no bound on connections."""


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        for wait in range(1, WAITS):
            with suppress(PoolTimeout):
                return super().get_new_connection(conn_params)
            if wait == 1:
                knock(conn_params)
        return super().get_new_connection(conn_params)


def knock(parameters: dict[str, Any]) -> None:
    """If the server is down, this fails at once, and says why."""
    if knocking.acquire(timeout=0.25):
        try:
            psycopg.connect(**parameters).close()
        finally:
            knocking.release()
