from builder import crypto
from builder.admin.display import url_of
from builder.models import ToolService
from builder.services import SERVICES
from tests.admin.pages import errors_of, news_of, submit

ADD = "/admin/builder/toolservice/add/"


def test_a_key_is_write_only_and_bound_to_its_address(api, site, set_up):
    set_up("searxng")
    created = api.post("/tool-services/", json={"name": "brave", "key": site.KEY})
    assert created.json()["has_key"] and site.KEY not in created.text + api.get("/tool-services/").text
    assert crypto.unseal(ToolService.objects.get(name="brave").sealed_key) == site.KEY
    assert "bound to the old address" in api.patch("/tool-services/brave/", json={"base_url": site.url}).text
    assert api.patch("/tool-services/brave/", json={"base_url": site.url, "key": "another"}).status_code == 200


def test_a_refusal_names_its_field_and_cause(api, site, other_site, set_up):
    set_up("gdelt")
    for body, message in [
        ({"name": "brav"}, 'name: there is no service "brav". Did you mean "brave"?'),
        ({"name": "gdelt"}, "name: GDELT is already set up"),
        ({"name": "brave"}, "key: Brave Search needs a key."),
        ({"name": "brave", "key": "two\nlines"}, "key: A key has only letters"),
        ({"name": "wikipedia", "key": "abc"}, "key: Wikipedia takes no key."),
        ({"name": "searxng"}, "base_url: SearXNG needs an address"),
        ({"name": "searxng", "base_url": other_site.url}, f"base_url: {other_site.url} is a private address"),
    ]:
        assert api.post("/tool-services/", json=body).json()["error"]["message"].startswith(message)


def test_every_service_can_be_tested(api, site, set_up):
    set_up(*SERVICES)
    for name, service in SERVICES.items():
        trial = api.post(f"/tool-services/{name}/test/").json()
        assert (trial["works"], trial["message"]) == (False, f"{service.label} failed (HTTP status 404).")
    site.page("/search", {"results": []})
    assert api.post("/tool-services/tavily/test/").json() == {"works": True, "message": "Tavily works.", "models": []}


def test_the_admin_saves_and_tests_and_only_an_operator_allows_a_private_address(client, member, owner, site):
    fields = {"name": "tavily", "base_url": site.url, "key": site.KEY, "_test": ""}
    client.force_login(member)
    assert "private address" in errors_of(submit(client, ADD, **fields))["base_url"][0]
    client.force_login(owner)
    site.page("/search", status=401)
    failed = submit(client, ADD, **fields)
    assert "Tavily refused the key" in news_of(failed) and site.KEY not in failed.text
    site.page("/search", {"results": []})
    assert news_of(submit(client, url_of(ToolService.objects.get()), _test="")) == "Saved. Tavily works."


def test_a_workspace_uses_only_its_own_services(tools, site, set_up, elsewhere):
    set_up("brave", "wikipedia")
    ToolService.objects.filter(name="brave").update(workspace=elsewhere)
    site.page("/w/api.php", {"batchcomplete": True})
    assert tools.one("websearch", query="tea").startswith("Only Wikipedia")
