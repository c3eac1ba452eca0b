"""What holds for each provider, through real turns."""

import pytest

from builder.admin.display import url_of
from builder.models import PrivateOrigin
from builder.registry import PROVIDERS, built_in_tools
from tests.admin.pages import news_of, submit
from tests.providers.vendors import VENDORS, Anthropic, Compatible, Responses, Vertex, call, only, with_error


def error_of(response):
    assert response.status_code == 502, response.text
    return response.json()["error"]


def test_every_provider_with_a_wire_has_a_vendor():
    assert {kind.PROVIDER for kind in VENDORS.values()} == PROVIDERS.keys() - {"local"}


def test_an_answer_is_streamed_counted_and_priced(vendor, chat):
    *deltas, done = chat(model={"temperature": 0.3}).stream("[[delay 30]] [[say Grüße aus 東京 🌸]]")
    turn = done["turn"]
    assert len(deltas) > 1
    assert "".join(delta["text"] for delta in deltas) == turn["text"] == "Grüße aus 東京 🌸"
    assert turn["usage"] == {"prompt": 1000, "completion": 100, "total": 1100}
    assert turn["cost"] == vendor.PRICE
    [request] = vendor.requests
    assert "Be brief." in str(request)
    assert vendor.temperature(request) == (None if isinstance(vendor, Responses) else 0.3)


def test_tools_run_side_by_side_and_in_rounds_and_the_next_turn_follows(vendor, chat):
    vendor.thinks, talk = True, chat(tools=built_in_tools())
    turn = talk.say(f"{call('17*23')} {call('2+2')} [[then]] {call('1+1')} [[results]]")
    assert turn["text"].split() == ["391", "4", "2"]
    assert turn["usage"]["total"] == 3 * 1100
    assert turn["cost"] == (vendor.PRICE and pytest.approx(3 * vendor.PRICE))
    assert talk.say("[[say Next]]")["text"] == "Next"
    assert len(vendor.requests) == 4
    assert "391" in str(vendor.requests[-1])


def test_a_bad_call_goes_back_to_the_model(vendor, chat):
    bad = ['calculator {"wrong": 1}', "calculator {}", "no.such {}"]
    bad += [] if vendor.PROVIDER == "ollama" else ['calculator {"expression": 1+}']  # Ollama sends only objects.
    vendor.thinks, talk = True, chat()
    turn = talk.say(" ".join(f"[[call {each}]]" for each in bad) + "[[results]]")
    assert [part["status"] for part in turn["messages"] if part["type"] == "tool"] == ["failed"] * len(bad)
    assert "expression" in turn["text"] and "not available" in turn["text"]
    assert talk.say("[[say Next]]")["text"] == "Next"


def test_a_history_larger_than_the_window_loses_its_oldest_exchanges(vendor, chat):
    vendor.window, talk = 3500, chat(history=-1)
    for name in ("first", "second", "third", "fourth"):
        assert talk.say(f"{name} {'x' * 900} {call('1+1')} [[say Done]]")["text"] == "Done"
    assert "third" in str(vendor.requests[-1]) and "first" not in str(vendor.requests[-1])
    assert error_of(talk.send("x" * 4000))["code"] == "model_context"


@with_error("temperature")
def test_a_refused_temperature_is_left_out_from_then_on(vendor, chat):
    vendor.takes_temperature = False
    vendor.MODELS = [*vendor.MODELS, model := "o3-pro" if isinstance(vendor, Responses) else "reasoner"]
    assert chat(model={"name": model, "temperature": 0.3}).say("One", "[[say Two]]")["text"] == "Two"
    assert [vendor.temperature(request) for request in vendor.requests] == [0.3, None, None]


def test_only_a_temporary_error_is_tried_again(vendor, chat):
    vendor.troubles, talk = ["busy", "busy"], chat()
    assert talk.say("[[say At last]]")["text"] == "At last"
    for trouble, code in {"key": "model_auth", "quota": "model_quota", "model": "model_error"}.items():
        if trouble in vendor.ERRORS:
            vendor.troubles, vendor.requests = [trouble], []
            error = error_of(talk.send("Hi"))
            assert (error["code"], len(vendor.requests)) == (code, 1)
            assert f'the connection "main" ({vendor.url})' in error["message"]
            assert Compatible.key not in error["message"] and "{" not in error["message"]


def test_a_stream_that_ends_early_breaks_off_or_stays_silent_is_no_answer(vendor, chat):
    talk = chat()
    assert "before the answer was complete" in error_of(talk.send("[[words 20]] [[cut]]"))["message"]
    assert "Out of order" in error_of(talk.send("[[words 20]] [[delay 1]] [[break]]"))["message"]
    assert len(vendor.requests) == 2
    assert chat(model={"timeout_ms": 100}).send("[[hang]]").status_code == 504


@only(Compatible, Responses, Anthropic)
def test_a_filtered_answer_is_named_as_such(vendor, chat):
    assert error_of(chat().send("[[filtered]]"))["code"] == "model_filtered"


def test_no_request_reaches_a_private_address_without_leave(vendor, chat, api):
    PrivateOrigin.objects.all().delete()
    assert "private address" in error_of(chat().send("Hi"))["message"]
    assert "private address" in api.post("/connections/main/test/").json()["message"]
    assert vendor.headers == []


def test_the_test_button_lists_the_models_and_asks_the_default_one(vendor, client, member):
    client.force_login(member)
    works = f'Saved. The model "{vendor.MODEL}" answers. Its models: {", ".join(vendor.MODELS)}.'
    assert news_of(submit(client, url_of(vendor.connection), _test="")) == works
    vendor.troubles = ["model"]
    assert news_of(submit(client, url_of(vendor.connection), _test="")).startswith("Saved, but the test failed.")


@with_error("key")
def test_a_wrong_key_fails_the_test_even_with_no_model_to_ask(vendor, api):
    wrong = vendor.key_of("nobody@example.com") if isinstance(vendor, Vertex) else "wrong"
    api.patch("/connections/main/", json={"key": wrong, "model": ""}).raise_for_status()
    trial = api.post("/connections/main/test/").json()
    assert (trial["works"], trial["models"]) == (False, [])
    assert f"it answered {vendor.ERRORS['key'][0]}" in trial["message"]
