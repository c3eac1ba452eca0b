import pytest

from tests.support.acting import client_at, kept_server, other_process, pool, refunds, shop  # noqa: F401
from tests.support.clients import Api
from tests.support.notices import mailbox, tell, webhook  # noqa: F401


@pytest.fixture
def server(kept_server):  # noqa: F811
    return kept_server


@pytest.fixture
def support(server, deploy, connection):
    """Deploy a public agent that can call for a person. It takes more keys."""
    return lambda **keys: deploy(access="public", tools=["request_human", "file_follow_up"], **keys)


@pytest.fixture
def visitor(server):
    with Api(server) as visitor:
        yield visitor


@pytest.fixture
def staff(client, member):
    member.memberships.update(role="operator")
    client.force_login(member)
    return client
