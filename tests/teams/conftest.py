import pytest

from tests.support.servers import serving
from tests.teams.cast import Cast


@pytest.fixture(scope="module")
def cast_server():
    with serving(cast := Cast(), lifespan="off") as url:
        yield cast, url


@pytest.fixture
def cast(cast_server, api, operator):
    cast, url = cast_server
    cast.lines, cast.requests = [], []
    cast.connect(operator, url)
    yield cast
    assert not cast.lines


@pytest.fixture
def chat_with(api, deploy, cast):
    """Deploy `support`, whose own part is `main`. A member's part is its name."""

    def chat_with(*team, **keys):
        deploy(**{"prompt": "main", "team": [{"prompt": each["name"], **each} for each in team], **keys})
        return api.start("support")

    return chat_with
