import pytest

from builder.admin.display import url_of
from builder.caller import Caller
from runtime.models import Remembered
from tests.admin.pages import Fields, submit
from tests.memory.test_long_term import RECALL

LIST = "/admin/runtime/remembered/"


@pytest.fixture
def remember(deploy, client, member):
    client.force_login(member)
    support = deploy(packages=RECALL)

    def remember(user, name="city", value="Graz", agent=support, channel="key"):
        whose = {"agent": agent, "environment": "production", "channel": channel, "user": user}
        return Remembered.objects.create(**whose, name=name, value=value)

    return remember


def listed(client, **query):
    return set(client.get(LIST, query).context["cl"].result_list)


def test_values_are_found_by_user_name_value_and_agent(client, remember, deploy, member):
    ann, bob = remember("ann"), remember("bob", "order", {"to": "Zürich"}, deploy("Sales"))
    own = remember(member.pk, value="Linz", channel="member")
    expected = {"ann": {ann}, "order": {bob}, "graz": {ann}, "zürich": {bob}, "sales": {bob}, "member": {own}}
    assert {word: listed(client, q=word) for word in expected} == expected


def test_a_value_is_shown_as_text_with_the_rest_about_its_user(client, remember):
    row = remember("<i>ann", "<u>name", "<script>")
    remember("<i>ann", value="Graz"), remember("bob", value="Linz")
    page = client.get(url_of(row)).text
    assert "Graz" in page and "Linz" not in page
    for text in (page, client.get(LIST).text):
        assert "&lt;script&gt;" in text and "<i>ann" not in text and "<u>name" not in text


def test_an_erased_value_is_gone_from_open_conversations_too(client, remember, api):
    chat, row = api.start("support", user="ann"), remember("ann", "diet", "vegan")
    chat.say("Graz")
    submit(client, f"{LIST}{row.pk}/delete/")
    chat.say("Linz")
    assert list(Remembered.objects.values_list("name", "value")) == [("city", "Linz")]


@pytest.mark.parametrize("user", ["ann", "a,b&c=d ü+"])
def test_erasing_a_user_asks_first_and_takes_all_of_theirs_in_this_workspace(client, remember, deploy, elsewhere, user):
    row, _, _ = remember(user), remember(user, "diet"), remember(user, agent=deploy("Sales"))
    foreign = deploy(caller=Caller.terminal(elsewhere.pk))
    kept = {remember("a"), remember(f"{user}e"), remember(user, channel="visitor"), remember(user, agent=foreign)}
    page = client.get(url_of(row))
    question = client.post(url := page.context["all_of_user"], Fields(page.text).values)
    assert Remembered.objects.count() == 7
    client.post(url, Fields(question.text).values)
    assert set(Remembered.objects.all()) == kept


def test_an_outsider_sees_and_erases_nothing(client, remember, outsider):
    row = remember("ann", value="Zürich")
    client.force_login(outsider)
    assert listed(client) == listed(client, q="Zürich") == set()
    assert client.get(url_of(row)).status_code == client.post(f"{LIST}{row.pk}/delete/").status_code == 404
    client.post(LIST, {"action": "delete_selected", "_selected_action": row.pk, "select_across": 1, "post": "yes"})
    assert Remembered.objects.exists()
