import pytest

from builder.models import ApiKey
from tests.support.acting import client_at, pool, refunds, shop  # noqa: F401


@pytest.fixture
def key(workspace):
    return ApiKey(workspace=workspace, role="owner").issue()
