import pytest

from builder import limits
from builder.models import Agent, Secret

JSON = "application/json"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"name": ', 400, "not valid JSON"),
        (b"\xff\xfe\xfd", 400, "not valid JSON"),
        (b'["name"]', 400, "must be a JSON object"),
        (b"null", 400, "must be a JSON object"),
        (b'{"name": "a", "name": "b"}', 400, '"name" appears twice'),
        (b'{"name": "a\\u0000"}', 400, "name: holds a NUL"),
        (b'{"name": "a\\ud800"}', 400, "name: holds half of a surrogate pair"),
        (b'{"\\ud800": 1}', 400, "holds half of a surrogate pair"),
        (b'{"name": NaN}', 400, "name: must be a finite number"),
        (b'{"name": ' + b"9" * 5000 + b"}", 400, "not valid JSON"),
        (b'{"name": ' + b"[" * 60 + b"]" * 60 + b"}", 400, "nested more than 50"),
        (b"[" * 100_000, 400, "nested more than 50"),
        (b" " * (limits.REQUEST_BYTES + 1), 413, "at most 6 MB"),
    ],
    ids=lambda value: str(value)[:24] if not isinstance(value, bytes) else str(value[:24]),
)
@pytest.mark.parametrize("path", ["agents/", "secrets/"])
def test_a_bad_body_is_refused_with_its_cause(rest, path, body, status, cause):
    assert cause in rest.refused(status, "post", path, body, content_type=JSON)
    assert not Secret.objects.exists()
    assert not Agent.objects.filter(shipped=False).exists()


@pytest.mark.parametrize(
    "path",
    ["nothing/", "/api/", "/api/v2/agents/", f"packages/{10**30}/", "packages/x/", "agents/%00/", "jobs/?page=9"],
)
def test_an_unknown_address_is_a_404_in_the_same_shape(rest, path):
    rest.refused(404, "get", path)


def test_a_missing_slash_is_named_and_not_redirected(rest_with, db):
    assert "slash" in rest_with(enforce_csrf_checks=True).refused(404, "post", "agents", {"name": "A"})


def test_a_form_is_told_to_be_json(rest):
    form = "application/x-www-form-urlencoded"
    assert "Content-Type: application/json" in rest.refused(415, "post", "agents/", "name=A", content_type=form)


def test_every_faulty_field_is_named_by_its_path(rest):
    assert rest.refused(400, "post", "connections/", {}) == "name: is required\nprovider: is required"
    assert rest.refused(400, "post", "packages/", {"steps": [1, 10**30]}).startswith("steps[1]: ")


def test_no_value_of_the_wrong_type_crashes_an_endpoint(rest, furnish):
    paths = furnish(rest)
    for path in paths.values():
        for key in rest.ok("get", path):
            for value in (None, "", -1, 10**30, 1.5, True, [[]], [{}], {"a": []}):
                assert rest.patch(path, {key: value}).status_code < 500, (path, key, value)
    for value in (None, "", 10**30, True, [[]], {"a": []}):
        for key in ("agent", "version", "environment"):
            assert rest.post("deployments/", {"agent": "one", key: value}).status_code < 500, (key, value)
