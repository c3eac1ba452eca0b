from tests.support.acting import client_at, pool, refunds, shop  # noqa: F401
