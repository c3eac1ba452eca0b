import pytest

from runtime.models import Approval
from tests.engine.steps import HEARD, output, outputs
from tests.support.shop import call


@pytest.fixture
def chat(command, refunds):
    refunds()
    return lambda *lines: command("chat", "support", stdin="\n".join(lines))


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [("Yes", "approved", "receipt for A-1"), ("n", "rejected", "did not run"), ("[[say Sure.]]", "withdrawn", "Sure.")],
)
def test_the_terminal_shows_the_arguments_and_takes_yes_or_no(chat, shop, answer, status, said):
    shown = chat(call(amount=12), answer)
    assert "Refund\n  Order: 'A-1'\n  Amount in euros: 12\nRun it? (yes or no)" in shown.err
    assert (said in shown.out, shown.err.count("[refund")) == (True, 1)
    assert (Approval.objects.get().status, len(shop.orders)) == (status, status == "approved")


def test_several_calls_are_asked_about_one_by_one(chat, shop):
    chat(call("A") + call("B"), "no", "yes")
    assert shop.orders == ["B"]


def test_the_end_of_the_input_is_not_a_yes(chat, shop):
    chat(call())
    assert (Approval.objects.get().status, shop.orders) == ("pending", [])


def test_what_was_said_before_the_pause_is_not_shown_twice(chat, deploy, shop):
    task = {"type": "llm", "actions": ["heard"], "tools": [shop.tool()]}
    deploy(packages=[{"steps": [HEARD, outputs(output("heard", "One moment.")), task]}])
    assert chat(call(), "yes").out.split() == ["One", "moment.", "receipt", "for", "A-1"]
