from tests.support.acting import client_at, kept_server, other_process, pool, refunds, shop  # noqa: F401
