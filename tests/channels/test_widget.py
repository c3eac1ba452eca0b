import httpx
import pytest
from django.urls import reverse

from builder import drafts
from builder.errors import Invalid
from builder.models import Secret
from builder.spec import files
from builder.spec.widget import Widget
from runtime.models import Remembered
from tests.support.acting import client_at, shop  # noqa: F401
from tests.support.shop import call
from tests.support.widget import SECRET, identity

WIDGET = {"origins": "shop.example.com", "identity_secret": "site"}


@pytest.fixture
def embedded(server, deploy, connection, operator):
    secret = Secret(name="site")
    secret.prepare(operator, SECRET)
    secret.save()
    return lambda name="Support", access="public", **keys: deploy(name, access=access, widget=WIDGET, **keys)


@pytest.fixture
def enter(server, client_at):  # noqa: F811
    """A client with a widget's pass; or the refusal."""

    def enter(slug="support", **form):
        answer = httpx.post(f"{server}/chat/{slug}/widget/pass/", data=form, trust_env=False)
        if answer.is_error:
            return answer.json()["error"]["message"]
        client = client_at()
        client.headers["X-Visitor-Pass"] = answer.json()["pass"]
        return client

    return enter


def test_the_script_is_small_and_the_frame_is_only_for_the_allowed_sites(embedded, deploy, client, owner):
    embedded()
    client.force_login(owner)
    script, frame = client.get("/chat/support/widget.js"), client.get("/chat/support/widget/")
    assert 1000 < len(script.content) < 10_000
    assert frame["Content-Security-Policy"].endswith("frame-ancestors https://shop.example.com")
    assert (script.cookies, frame.cookies, frame.has_header("X-Frame-Options")) == ({}, {}, False)
    deploy(access="public")
    assert client.get("/chat/support/widget/").status_code == 404
    assert client.get("/chat/support/widget.js").text.startswith("console.warn")


def test_tools_get_the_signed_user_and_context_whatever_the_visitor_sends(embedded, enter, shop):  # noqa: F811
    embedded(tools=[shop.tool(approval="none", bind={"customer": "user.id", "plan": "context.plan"})])
    chat = enter(identity=identity(42, context={"plan": "basic"})).start("support", context={"plan": "gold"})
    chat.say(call("A-1"), context={"plan": "gold"})
    enter().start("support").say(call("A-2"), context={"plan": "gold"})
    assert [(each.body["customer"], each.body["plan"]) for each in shop.requests] == [("42", "basic")]


def test_a_stranger_never_passes_for_a_signed_user(embedded, enter, shop):  # noqa: F811
    embedded(tools=[shop.tool(approval="none", bind={"customer": "user.id"})])
    ann = enter(identity=identity())
    chat = ann.start("support")
    stranger = enter(**{"pass": ann.headers["X-Visitor-Pass"]})
    assert stranger.get(f"{chat.path}/").status_code == 404
    assert stranger.post("/agents/support/conversations/", json={"user": "site:42"}).status_code == 403
    stranger.start("support").say(call("A-1"))
    assert shop.requests[0].body["customer"].startswith("visitor:")
    stranger.headers["X-Visitor-Pass"] += "x"
    assert stranger.get("/conversations/").status_code == 401


def test_a_signed_user_is_remembered_on_another_device_but_not_by_another_agent(embedded, enter, model):
    agent = embedded(prompt_template="{{ user.id }} lives in {{ properties.city }}.")
    embedded("Sales")
    Remembered.objects.create(
        agent=agent, environment="production", channel="visitor", user="site:42", name="city", value="Oslo"
    )
    chat = enter(identity=identity()).start("support")
    chat.say("Hello")
    assert model.requests()[0]["messages"][0]["content"] == "42 lives in Oslo."
    assert enter(identity=identity()).get(f"{chat.path}/").status_code == 200
    at_sales = enter("sales", identity=identity())
    assert at_sales.get(f"{chat.path}/").status_code == 404
    assert at_sales.post(f"{chat.path}/messages/", json={"text": "Hi"}).status_code == 404
    assert at_sales.post("/agents/support/conversations/", json={}).status_code == 401


def test_a_wrong_identity_is_refused_with_its_cause(embedded, enter):
    embedded(access="private")
    wrong = {
        "verification failed": identity(secret="x" * 40),
        "expired": identity(seconds=-600),
        "`sub`": identity(["42"]),
        "`context`": identity(context={"a": "x" * 3000}),
        "segments": "42",
        "private": "",
    }
    for cause, token in wrong.items():
        assert cause in enter(identity=token)
    assert enter(identity=identity()).start("support").say("Hello")["status"] == "completed"


def test_settings_are_read_as_people_write_them():
    text = "name: A\nwidget:\n  colour: '#0F8'\n  origins: Shop.example/cart, *.bücher.example, localhost:3000\n"
    widget = Widget.parse(files.read(f"{text}  words: {{yes: Ja, newChat: Neu}}".encode())["widget"])
    assert widget.origins == ["https://shop.example", "https://*.xn--bcher-kva.example", "http://localhost:3000"]
    assert (widget.color, widget.words) == ("#00ff88", {"yes": "Ja", "new_chat": "Neu"})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"origins": ["https://a.example; script-src *"]}, "origins"),
        ({"color": "red;}"}, "must be a colour"),
        ({"logo": "javascript:alert(1)"}, "image's address"),
        ({"words": {"sendd": "Senden"}}, 'Did you mean "send"'),
        ({"words": {"placeholder": "An {nmae}"}}, "It has {name}"),
    ],
)
def test_a_wrong_setting_is_refused(settings, cause):
    with pytest.raises(Invalid) as error:
        Widget.parse(settings)
    assert cause in error.value.message


def test_the_admin_page_edits_and_deploys_the_widget(server, deploy, connection, client, member, outsider):
    url = reverse("admin:widget", args=[(agent := deploy(access="public")).pk])
    client.force_login(member)
    assert "No site may show the widget yet" in client.get(url).text
    form = {
        "origins": "shop.example.com",
        "access": "public",
        "language": "de",
        "word_send": "Senden",
        "starters": "[]",
        "tool_names": "{}",
    }
    assert "cannot use {x}" in client.post(url, form | {"word_stop": "{x}"}).text
    assert "not live yet" in client.post(url, form, follow=True).text
    assert "The widget is live" in client.post(url, form | {"_deploy": ""}, follow=True).text
    agent.refresh_from_db()
    assert drafts.spec_of(agent).widget.dump()["words"] == {"send": "Senden"}
    client.force_login(outsider)
    assert client.get(url).status_code == 404
