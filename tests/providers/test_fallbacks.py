import pytest

from builder.errors import Conflict, Invalid
from tests.support.servers import free_port


@pytest.fixture
def down(connect, connection):
    return connect("down", "openai-compatible", f"http://127.0.0.1:{free_port()}/v1", model="gone")


def asked(model):
    return [request["model"] for request in model.requests()]


def test_a_fallback_answers_when_the_model_cannot_be_reached(api, deploy, down, model):
    deploy(model={"connection": "down"}, fallbacks=[{"connection": "main", "temperature": 0.3}])
    assert api.start("support").say("[[say Still here]]")["text"] == "Still here"
    assert model.requests()[0]["temperature"] == 0.3


@pytest.mark.parametrize("status", [402, 429, 500, 503])
def test_an_outage_goes_to_the_fallback_without_a_second_try(api, deploy, connection, model, status):
    deploy(fallbacks=["spare"])
    assert api.start("support").say(f"[[status {status} 1]] [[say From the spare]]")["text"] == "From the spare"
    assert asked(model) == ["scripted", "spare"]


def test_a_model_that_failed_is_left_alone_until_the_next_turn(api, deploy, connection, model):
    deploy(fallbacks=["spare"], tools=["calculator"])
    api.start("support").say('[[status 503 1]] [[call calculator {"expression": "2+2"}]]', "Again")
    assert asked(model) == ["scripted", "spare", "spare", "scripted"]


@pytest.mark.parametrize("script", ["[[status 400]]", "[[status 401]]", "[[words 20]] [[delay 2]] [[cut]]"])
def test_no_fallback_hides_a_mistake_or_repeats_what_was_shown(api, deploy, connection, model, script):
    deploy(fallbacks=["spare"])
    assert api.start("support").send(script).status_code == 502
    assert asked(model) == ["scripted"]


def test_when_every_model_times_out_the_error_names_each(api, deploy, connection):
    deploy(model={"timeout_ms": 100}, fallbacks=[{"name": "spare", "timeout_ms": 100}])
    response = api.start("support").send("[[hang]]")
    assert response.status_code == 504
    assert all(f'The model "{name}"' in response.json()["error"]["message"] for name in ("scripted", "spare"))


def test_a_fallback_needs_a_connection_that_exists_and_keeps_it_from_being_deleted(deploy, down):
    with pytest.raises(Invalid, match=r'fallbacks.*connection: there is no connection "dwon"'):
        deploy(fallbacks=[{"connection": "dwon"}])
    deploy(fallbacks=[{"connection": "down"}])
    with pytest.raises(Conflict):
        down.remove()
