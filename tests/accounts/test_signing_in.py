import re
from urllib.parse import urlsplit

import pytest
from allauth.mfa.models import Authenticator
from django.test import Client

from agentplatform import signin
from builder import limits
from builder.models import CacheEntry
from tests.accounts.people import (
    PASSWORD,
    code_for,
    confirm,
    give_second_factor,
    invite,
    is_in,
    log,
    sign_in,
    signed_in,
)

NEW_PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")


def enter(client, code):
    return client.post("/admin/login/code/", {"code": code}, follow=True)


def test_a_password_signs_in_whatever_the_case_of_the_name(member, client):
    assert "Workspace: Default" in sign_in(client, " Member ").text
    assert log() == ["member signed in (With password)"]


def test_a_failure_tells_nothing_and_logs_no_typed_text(member, client):
    for name in ("member", PASSWORD):
        assert "The user name or the password is wrong." in sign_in(client, name, "a guess").text
    assert log(workspace__slug="default") == ["member failed to sign in (Wrong password)"]
    assert log(workspace=None) == ["Somebody failed to sign in (Unknown user name)"]


def test_an_account_that_is_switched_off_stays_out(member, client):
    member.is_active = False
    member.save()
    assert "switched off" in sign_in(client, "member").text and not is_in(client)


def test_signing_in_leads_to_no_other_site(member, client):
    fields = {"username": "member", "password": PASSWORD, "next": "https://elsewhere.example/"}
    assert client.post("/admin/login/", fields).url == "/admin/"


def test_guesses_at_one_account_are_counted_in_the_database_from_any_address(member, boss, client):
    for attempt in range(limits.SIGN_IN_FAILURES_PER_USER):
        sign_in(Client(), "member", "a guess", REMOTE_ADDR=f"192.0.2.{attempt}")
    assert "Too many failed attempts" in sign_in(client, "MEMBER").text
    assert "Workspace: Default" in sign_in(Client(), "boss").text
    CacheEntry.objects.all().delete()
    assert "Workspace: Default" in sign_in(client, "member").text


def test_guesses_from_one_address_are_counted_whatever_its_headers_claim(member, client):
    for attempt in range(limits.SIGN_IN_FAILURES_PER_ADDRESS):
        sign_in(client, f"name-{attempt}", headers={"X-Forwarded-For": f"192.0.2.{attempt}"})
    assert "Too many failed attempts" in sign_in(client, "member").text
    assert "Workspace: Default" in sign_in(client, "member", REMOTE_ADDR="192.0.2.1").text


def test_two_factor_is_turned_on_used_and_turned_off(transactional_db, member, client):
    sign_in(client, "member")
    confirm(client)
    secret = client.get("/admin/account/two-factor/on/").context["form"].secret
    shown = client.post("/admin/account/two-factor/on/", {"code": code_for(secret)}, follow=True)
    recovery = shown.context["unused_codes"][0]
    assert recovery in shown.text and recovery not in client.get("/admin/account/recovery-codes/").text
    assert secret not in str(list(Authenticator.objects.values()))

    for code in (code_for(secret), recovery):
        for is_fresh in (True, False):
            other = Client()
            assert "Second step" in sign_in(other, "member").text
            assert other.get("/api/v1/agents/").status_code == 401
            enter(other, code)
            assert is_in(other) == is_fresh
    client.post("/admin/account/two-factor/off/")
    assert log()[1:] == [
        "member turned on two-factor",
        "member signed in (With password and code)",
        "member failed to sign in (Wrong code)",
        "member signed in (With password and recovery code)",
        "member failed to sign in (Wrong code)",
        "member turned off two-factor",
    ]


def test_an_old_session_must_confirm_before_it_turns_two_factor_off(member):
    give_second_factor(member)
    client = signed_in(member)
    assert "Confirm that it is you" in client.post("/admin/account/two-factor/off/", follow=True).text
    assert Authenticator.objects.exists()


def test_codes_cannot_be_guessed_by_signing_in_again_and_again(member, client):
    secret = give_second_factor(member)
    for _ in range(limits.SIGN_IN_FAILURES_PER_USER):
        sign_in(client, "member")
        enter(client, "no code")
    assert "Too many failed attempts" in enter(client, code_for(secret)).text
    assert client.post("/admin/login/code/").status_code < 500 and not is_in(client)


def test_the_one_time_link_asks_for_the_code(owner, client):
    owner.set_unusable_password()
    owner.save()
    secret = give_second_factor(owner)
    assert "Second step" in client.get(urlsplit(signin.link()).path, follow=True).text and not is_in(client)
    assert enter(client, code_for(secret)).request["PATH_INFO"] == "/chat/agent-father/"


def test_an_invitation_waits_for_the_code(outsider, workspace, client):
    give_second_factor(outsider)
    sign_in(client, "outsider")
    client.post(invite(workspace))
    assert not is_in(client) and outsider.memberships.count() == 1


def test_a_lost_password_is_replaced_once_and_the_code_is_still_asked_for(member, command, client):
    give_second_factor(member)
    old_session, link = signed_in(member), urlsplit(command("user", "reset-password", "Member")).path
    assert "Your password is set" in client.post(client.get(link).url, NEW_PASSWORD, follow=True).text
    assert "This link cannot be used" in Client().get(link, follow=True).text
    assert old_session.get("/admin/").status_code == 302
    assert "Second step" in sign_in(client, "member", "another long phrase").text and not is_in(client)

    command("user", "reset-two-factor", "member")
    assert "Workspace: Default" in sign_in(client, "member", "another long phrase").text
    assert log(interface="command") == [
        "command line made a password link for user member",
        "command line turned off two-factor for user member",
    ]


def test_the_command_suggests_a_name(member, command):
    with pytest.raises(SystemExit, match=re.escape('Did you mean "member"?')):
        command("user", "reset-password", "membr")
