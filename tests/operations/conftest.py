import pytest

from tests.support.acting import client_at, kept_server, other_process, pool, refunds, shop  # noqa: F401
from tests.support.servers import Installation


@pytest.fixture
def homes(tmp_path):
    """Make further installations, by name."""
    made = []

    def homes(name, **variables):
        made.append(Installation(tmp_path / name, **variables))
        return made[-1]

    yield homes
    for installation in made:
        installation.stop()
