"""The shipped goals, from the first message to the last tool."""

import re
from datetime import date, timedelta

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from runtime.models import SideEffect
from tests.support.chat_page import ChatPage, call
from tests.support.trains import train_service

MONDAY = date.today() + timedelta(35 - date.today().weekday())
SATURDAY = MONDAY + timedelta(5)
ADA = {"email": "ada@example.com"}
WEEK = {"start_date": str(MONDAY), "end_date": str(SATURDAY)}
GOALS = ["Event trip", "Match day", "Time off"]


@pytest.fixture
def open_chat(page, server, sign_in, member, connection, monkeypatch):
    for name in ("AGENT_GOAL", "GOAL_CATEGORIES"):
        monkeypatch.delenv(name, raising=False)
    with train_service() as port:
        call_command("examples", trains_port=port)
        sign_in(member)
        yield lambda slug: ChatPage(page, server, slug)


def use(chat, tool, **arguments):
    """Have the model call a tool and repeat its result."""
    chat.say(f"{call(tool, **arguments)} [[results]]")
    return chat.replies.last.inner_text()


def expect_steps(chat, *statuses):
    expect(chat.steps).to_have_text([re.compile(f": {status}$") for status in statuses])


def effects():
    return list(SideEffect.objects.order_by("id").values_list("tool", "status"))


def test_an_event_a_flight_and_an_invoice(open_chat):
    chat = open_chat("goal_event_flight_invoice")
    invoice = {"amount": 640.5, "currency": "USD", **ADA, "trip_details": "Perth to Sydney"}
    assert "too early for CreateInvoice" in use(chat, "CreateInvoice", **invoice)
    assert "Ferry Jazz Weekend" in use(chat, "FindEvents", city="Sydney", month="March")
    days = {"departure_date": str(MONDAY), "return_date": str(SATURDAY)}
    assert "Albatross Air" in use(chat, "SearchFlights", origin="Perth", destination="Sydney", **days)
    expect_steps(chat, "done", "done", "next")

    use(chat, "CreateInvoice", **invoice)
    expect(chat.cards.get_by_role("term")).to_have_text(["Amount", "Currency", "Email", "Trip details"])
    chat.choose("Reject")
    expect_steps(chat, "done", "done", "next")
    use(chat, "CreateInvoice", **invoice)
    chat.choose("Approve")
    expect(chat.replies.last).to_contain_text("Sample data: no invoice was made")
    expect_steps(chat, "done", "done", "done")
    assert effects() == [("CreateInvoice", "done")]


def test_a_match_trains_and_an_invoice(open_chat):
    chat = open_chat("goal_match_train_invoice")
    assert str(SATURDAY) in use(chat, "SearchFixtures", team="Leeds", date_from=str(MONDAY), date_to=str(SATURDAY))
    times = {"outbound_time": f"{SATURDAY} 10:00", "return_time": f"{SATURDAY} 19:00"}
    found = re.findall(r'"id":"(.*?)"', use(chat, "SearchTrains", origin="London", destination="Leeds", **times))
    use(chat, "BookTrains", train_ids=[found[0], found[-1]])
    expect(chat.cards.get_by_role("listitem")).to_have_text([found[0], found[-1]])
    chat.choose("Approve")
    expect(chat.replies.last).to_contain_text("confirmed")

    total = int(re.search(r'"total":(\d+)', chat.replies.last.inner_text())[1])
    use(chat, "CreateInvoice", amount=total, currency="GBP", **ADA, trip_details="Leeds and back")
    chat.choose("Approve")
    expect_steps(chat, "done", "done", "done", "done")
    assert effects() == [("BookTrains", "done"), ("CreateInvoice", "done")]


def test_time_off_with_the_calendars_checked(open_chat):
    chat = open_chat("goal_hr_schedule_pto")
    assert '"hours":120' in use(chat, "CurrentPTO", **ADA)
    assert '"enough":true' in use(chat, "FuturePTO", **ADA, **WEEK)
    assert '"conflicts"' in use(chat, "CalendarConflict", **WEEK)
    use(chat, "BookPTO", **ADA, **WEEK)
    chat.choose("Approve")
    expect_steps(chat, "done", "done", "done", "done")
    assert effects() == [("BookPTO", "done")]


def test_the_chooser_switches_goals_and_returns_to_the_list(open_chat, page):
    chat = open_chat("goal_choose_agent_type")
    offers = page.get_by_role("group", name="Quick replies").get_by_role("button")
    expect(offers).to_have_text(GOALS)
    expect_steps(chat)
    chat.choose("Event trip")
    use(chat, "FindEvents", city="Perth", month="May")
    expect_steps(chat, "done", "next", "waiting")

    chat.choose("Something else")
    expect(offers).to_have_text(GOALS)
    chat.choose("Match day")
    expect(chat.steps.first).to_have_text("Find a match: next")
    use(chat, "transfer_to_agent", name="goal_hr_schedule_pto")
    expect(chat.replies.last).to_contain_text("Time off took over")

    use(chat, "CurrentPTO", **ADA)
    use(chat, "FuturePTO", **ADA, **WEEK)
    use(chat, "BookPTO", **ADA, **WEEK)
    chat.choose("Approve")
    expect_steps(chat, "done", "done", "skipped", "done")
    expect(offers).to_have_text(GOALS)
    chat.say("Thanks")
    expect(chat.log.get_by_role("heading").last).to_have_text("Goal chooser said:")
    expect_steps(chat)
