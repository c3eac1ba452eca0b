from tests.console.conftest import agent, builder, client_with, clock, talk  # noqa: F401
