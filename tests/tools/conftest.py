import json

import pytest

from builder.models import ToolService
from builder.registry import TOOLS
from builder.services import SERVICES
from tests.tools.site import Site


class Tools:
    """Calls tools as a model does, in a real turn."""

    def __init__(self, api, slug):
        self.api, self.slug = api, slug

    def all(self, name, calls):
        """The result of each call, all made in one reply."""
        # A bracket in the arguments could end the directive.
        written = (json.dumps(arguments).replace("]", r"\u005d") for arguments in calls)
        turn = self.api.start(self.slug).say("".join(f"[[call {name} {each}]]" for each in written) + "[[results]]")
        results = [part["result"] for part in turn["messages"] if part["type"] == "tool"]
        assert len(results) == len(calls) and all(result.strip() in turn["text"] for result in results)
        return results

    def one(self, name, **arguments):
        return self.all(name, [arguments])[0]

    def check_answers(self, name, table):
        """Each row holds arguments and the whole result."""
        assert self.all(name, [arguments for arguments, _ in table]) == [answer for _, answer in table]

    def check_refusals(self, name, table):
        """Each row holds arguments and words of the error."""
        for (_, cause), result in zip(table, self.all(name, [arguments for arguments, _ in table]), strict=True):
            assert result.startswith("Error: ") and cause in result, (cause, result)


@pytest.fixture
def tools(api, deploy, connection):
    return Tools(api, deploy(tools=list(TOOLS)).slug)


@pytest.fixture
def site(monkeypatch):
    """A web site that is on the intranet list."""
    with Site() as site:
        monkeypatch.setenv("AGENTPLATFORM_INTRANET", f"wiki.example, {site.url.removeprefix('http://')}")
        yield site


@pytest.fixture
def other_site():
    """A web site that is not."""
    with Site() as site:
        yield site


@pytest.fixture
def set_up(operator, site):
    """Point services at `site`."""

    def set_up(*names):
        for name in names:
            service = ToolService(name=name, base_url=site.url)
            service.prepare(operator, site.KEY if SERVICES[name].key == "needed" else None)
            service.store(operator)

    return set_up
