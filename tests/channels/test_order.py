from concurrent.futures import ThreadPoolExecutor

from builder import limits
from tests.support.servers import eventually

KEY = {"Idempotency-Key": "order-17"}


def contents(request):
    return [message["content"] for message in request["messages"]]


def test_concurrent_messages_run_one_at_a_time_and_each_sees_those_before(chat, model):
    texts = [f"[[say answer {number}]] [[delay 5]]" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(chat.say, texts))
    assert [turn["text"] for turn in turns] == [f"answer {number}" for number in range(8)]
    stored = chat.turns()[1:]
    assert stored == sorted(turns, key=lambda turn: turn["number"])
    told = [text for turn in stored for text in (turn["input"], turn["text"])]
    assert [contents(request) for request in model.requests()] == [told[: 2 * at + 1] for at in range(8)]


def test_only_so_many_messages_wait_and_stop_cancels_them_all(chat, api, model):
    taken = limits.WAITING_TURNS + 1
    with ThreadPoolExecutor(taken) as pool:
        turns = pool.map(chat.say, ["[[hang]]"] * taken)
        try:
            eventually(lambda: len(chat.turns()) == 1 + taken)
            refused = chat.send("one more")
            assert api.start("support").say("another conversation")["status"] == "completed"
        finally:
            api.post(f"{chat.path}/stop/")
        assert {turn["status"] for turn in turns} == {"cancelled"}
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "rate_limited")
    assert len(model.requests()) == 2


def test_the_same_idempotency_key_gives_the_same_turn_during_it_and_after(chat, model):
    with ThreadPoolExecutor(4) as pool:
        turns = list(pool.map(lambda _: chat.say("[[delay 20]]", headers=KEY), range(4)))
    assert turns == [chat.say("[[delay 20]]", headers=KEY)] * 4
    assert (len(model.requests()), len(chat.turns())) == (1, 2)


def test_an_idempotency_key_belongs_to_one_message_of_one_conversation(chat, api):
    chat.say("one", headers=KEY)
    reused = chat.send("two", headers=KEY)
    assert (reused.status_code, reused.json()["error"]["code"]) == (422, "key_reused")
    assert api.start("support").say("two", headers=KEY)["input"] == "two"


def test_a_retry_takes_the_place_of_the_last_turn_in_what_the_model_sees(chat, model):
    assert chat.send("too early", retry=True).status_code == 409
    chat.say("[[say a]]", "[[say b]]")
    assert chat.say("[[say c]]", retry=True)["retry"] is True
    assert contents(model.requests()[-1]) == ["[[say a]]", "a", "[[say c]]"]
    chat.say("next")
    assert contents(model.requests()[-1]) == ["[[say a]]", "a", "[[say c]]", "c", "next"]


def test_turns_are_listed_oldest_first_fifty_a_page(api, deploy):
    deploy(packages=[])
    chat = api.start("support")
    chat.say(*["hi"] * 50)
    first = api.get(f"{chat.path}/turns/").json()
    second = api.get(first["next"]).json()
    assert [turn["number"] for turn in first["results"]] == list(range(50))
    assert ([turn["number"] for turn in second["results"]], second["next"]) == ([50], None)
