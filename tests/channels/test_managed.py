from concurrent.futures import ThreadPoolExecutor

from tests.engine.steps import rule, rules, says
from tests.support.clients import events_of


def tell(api, user, text="hi", headers=None, **body):
    return api.post(f"/managed/support/{user}/", json={"text": text, **body}, headers=headers)


def test_each_user_has_one_conversation_even_if_their_first_messages_come_together(api, agent):
    with ThreadPoolExecutor(4) as pool:
        turns = list(pool.map(lambda _: tell(api, "zoë@shop.example").json(), range(4)))
    [conversation] = {turn["conversation"] for turn in turns}
    assert sorted(turn["number"] for turn in turns) == [1, 2, 3, 4]
    assert api.get(f"/conversations/{conversation}/").json()["user"] == "zoë@shop.example"
    assert tell(api, "bob").json()["conversation"] != conversation


def test_a_managed_turn_can_be_streamed(api, agent):
    delta, done = events_of(tell(api, "ann", "[[say yes]]", stream=True))
    assert delta["text"] == done["turn"]["text"] == "yes"


def test_after_the_end_a_new_conversation_begins_but_not_for_a_repeated_request(api, deploy):
    deploy(packages=[{"steps": [rules(rule("CONVERSATION_END", says("*")))]}])
    first, repeated = (tell(api, "ann", headers={"Idempotency-Key": "k"}).json() for _ in range(2))
    assert repeated == first
    assert tell(api, "ann").json()["conversation"] != first["conversation"]


def test_a_refused_message_begins_no_conversation(api, agent, client_with):
    assert api.post("/managed/nobody/ann/", json={"text": "hi"}).status_code == 404
    assert tell(api, "ann", " ").status_code == 400
    assert tell(api, "a" * 201).status_code == 400
    assert tell(client_with(), "ann").status_code == 401
    assert api.get("/conversations/").json()["results"] == []
