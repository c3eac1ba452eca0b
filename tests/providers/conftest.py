import pytest

from builder.models import Connection


@pytest.fixture
def connect(operator):
    def connect(name, provider, base_url="", key="", model="", caller=operator, **options):
        connection = Connection(name=name, provider=provider, base_url=base_url, model=model, options=options)
        connection.prepare(caller, key)
        connection.store(caller)
        return connection

    return connect
