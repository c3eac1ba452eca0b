import pytest
from rest_framework.test import APIClient

from builder.models import ApiKey
from tests.admin.pages import Appointment


class Rest(APIClient):
    """The builder's endpoints, in this process."""

    def __init__(self, key=None, **options):
        super().__init__(**options)
        self.default_format = "json"
        if key:
            self.credentials(HTTP_AUTHORIZATION=f"Bearer {key}")

    def generic(self, method, path, *arguments, **options):
        return super().generic(method, path if path.startswith("/") else f"/api/v1/{path}", *arguments, **options)

    def ok(self, method, path, body=None):
        response = getattr(self, method)(path, body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def refused(self, status, method, path, body=None, **options):
        """The message of the error, which must have this status and the API's shape."""
        response = getattr(self, method)(path, body, **options)
        assert response.status_code == status, response.content
        assert list(response.json()) == ["error"]
        assert list(response.json()["error"]) == ["code", "message"]
        return response.json()["error"]["message"]


@pytest.fixture
def rest_with():
    return Rest


@pytest.fixture
def rest(workspace):
    return Rest(ApiKey(workspace=workspace, role="owner").issue())


@pytest.fixture
def foreign(elsewhere):
    return Rest(ApiKey(workspace=elsewhere, role="owner").issue())


@pytest.fixture
def furnish():
    """Make one row of every kind through the API, and return the path of each by its collection."""

    def furnish(rest, name="one"):
        server = {"provider": "openai", "key": "sk-unused", "model": "m"}
        rest.ok("post", "connections/", {"name": name, **server})
        rest.ok("post", "secrets/", {"name": name, "value": "hush"})
        rest.ok("post", "tool-services/", {"name": {"one": "gdelt", "two": "wikipedia"}.get(name, "open-meteo")})
        rest.ok("post", "apply/", {"name": name, "intro": "Hi"})
        rest.ok("post", "api-keys/", {"agent": name})
        rest.ok("post", "parsers/", {"words": [{"text": "hi", "expressions": "greeting(hi)"}]})
        rest.ok("post", "property-sets/", {"set": [{"actions": "*", "name": "n", "value": 1}]})
        rest.ok("post", "http-call-sets/", {"calls": [{"name": "n", "actions": "*", "url": "https://shop.example"}]})
        rest.ok("post", "flows/", {"flow": Appointment.__name__})
        paths = {}
        for collection, field in COLLECTIONS.items():
            paths[collection] = f"{collection}/{rest.ok('get', f'{collection}/')['results'][0][field]}/"
        return paths

    return furnish


COLLECTIONS = {
    **dict.fromkeys(["workspaces", "agents"], "slug"),
    **dict.fromkeys(["connections", "secrets", "tool-services"], "name"),
    **dict.fromkeys(["api-keys", "packages", "versions", "deployments", "jobs"], "id"),
    **dict.fromkeys(["parsers", "rule-sets", "property-sets", "langchain-tasks", "output-sets"], "id"),
    **dict.fromkeys(["http-call-sets", "flows"], "id"),
}
