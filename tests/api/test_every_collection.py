from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from builder.api.urls import router
from builder.models import Secret

READ_ONLY = {"versions", "deployments", "jobs"}


def test_the_rows_of_these_tests_cover_every_collection(rest, furnish):
    about_people = {"members", "invitations", "audit-log"}  # These are in tests/accounts.
    assert set(furnish(rest)) == {prefix for prefix, _, _ in router.registry} - about_people


def test_another_workspace_neither_sees_nor_changes_a_row(rest, foreign, furnish):
    for collection, path in furnish(rest).items():
        assert foreign.ok("get", f"{collection}/")["count"] == (collection in ("workspaces", "api-keys"))
        foreign.refused(404, "get", path)
        foreign.refused(405 if collection in READ_ONLY else 404, "patch", path, {"name": "taken"})
        foreign.refused(405 if collection in ("workspaces", "versions", "jobs") else 404, "delete", path)
        rest.ok("get", path)


def test_another_workspace_cannot_refer_to_a_row(rest, foreign, furnish):
    furnish(rest)
    step, package = rest.ok("post", "parsers/", {})["id"], rest.ok("post", "packages/", {})["id"]
    assert foreign.refused(400, "post", "packages/", {"steps": [step]}) == f"steps[0]: there is no step {step}"
    assert "there is no package" in foreign.refused(400, "post", "agents/", {"name": "A", "packages": [package]})
    for collection in ("api-keys/", "deployments/"):
        assert foreign.refused(400, "post", collection, {"agent": "one"}) == 'agent: there is no agent "one"'
    for action in ("deploy", "undeploy", "duplicate", "archive", "restore"):
        foreign.refused(404, "post", f"agents/one/{action}/")
    foreign.refused(404, "get", "agents/one/export/")
    assert foreign.ok("get", "agents/")["count"] == foreign.ok("get", "packages/")["count"] == 0


def test_only_builders_are_let_in(rest, rest_with, furnish, workspace):
    paths = furnish(rest)
    chat_only = rest_with(rest.ok("post", "api-keys/", {"agent": "one"})["key"])
    for path in [*paths.values(), *(f"{collection}/" for collection in paths), "apply/"]:
        rest_with().refused(401, "get", path)
        rest_with("ap_wrong").refused(401, "get", path)
        chat_only.refused(403, "get", path)


def test_a_member_needs_the_csrf_token_to_write(rest_with, member):
    browser = rest_with(enforce_csrf_checks=True)
    browser.force_login(member)
    assert browser.ok("get", "workspaces/")["results"] == [{"slug": "default", "name": "Default"}]
    assert "CSRF" in browser.refused(403, "post", "apply/", {"name": "A"})
    token = browser.get("/api/docs/").cookies["agentplatform_csrf"].value
    assert browser.post("apply/", {"name": "A"}, HTTP_X_CSRFTOKEN=token).status_code == 200


def test_what_was_read_can_be_put_back(rest, furnish):
    for collection, path in furnish(rest).items():
        if collection not in READ_ONLY:
            before = rest.ok("get", path)
            rest.ok("put", path, before)
            assert rest.ok("get", path) | {"updated_at": 0} == before | {"updated_at": 0}
    assert rest.ok("post", "agents/one/deploy/")["version"] == 1


def test_an_unknown_key_is_refused_with_a_suggestion(rest, furnish):
    for collection, path in furnish(rest).items():
        if collection not in READ_ONLY:
            assert rest.refused(400, "patch", path, {"nmae": "x"}) == 'nmae: unknown key. Did you mean "name"?'


def test_more_rows_take_no_more_queries(rest, furnish):
    def queries(collection):
        with CaptureQueriesContext(database) as captured:
            rest.ok("get", f"{collection}/")
        return len(captured)

    before = {collection: queries(collection) for collection in furnish(rest)}
    furnish(rest, "two")
    furnish(rest, "three")
    assert {collection: queries(collection) for collection in before} == before
    assert max(before.values()) == 5


def test_lists_come_fifty_to_a_page(rest, workspace):
    Secret.objects.bulk_create(Secret(workspace=workspace, name=f"s{number:02}") for number in range(51))
    first = rest.ok("get", "secrets/")
    assert (first["count"], len(first["results"])) == (51, 50)
    assert first["next"].endswith("/api/v1/secrets/?page=2")
    assert [row["name"] for row in rest.ok("get", "secrets/?page=2")["results"]] == ["s50"]


def test_the_wizard_is_not_a_row_that_builders_can_touch(rest):
    assert [rest.ok("get", f"{each}/")["count"] for each in ("agents", "versions", "deployments")] == [0, 0, 0]
    rest.refused(404, "delete", "agents/agent-father/")
    assert "taken" in rest.refused(400, "post", "agents/", {"name": "Agent Father"})
