import httpx
import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from agentplatform.signin_settings import oidc_providers
from tests.accounts.people import PASSWORD, code_for, give_second_factor, invite, is_in, log, sign_in
from tests.support.identity import identity_provider, variables
from tests.support.servers import serving


@pytest.fixture(scope="module")
def issuer():
    with serving(identity_provider()) as url:
        yield url


@pytest.fixture
def configure(issuer, settings, monkeypatch, db):
    def configure(**changes):
        for name, value in (variables(issuer) | {f"AGENTPLATFORM_OIDC_{k}": v for k, v in changes.items()}).items():
            monkeypatch.setenv(name, value)
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": oidc_providers()}}

    configure()
    return configure


def callback_for(client, name, process="login", **claims):
    to_provider = client.post("/admin/login/oidc/", {"process": process}).url
    return httpx.post(to_provider, data={"name": name, **claims}).headers["Location"]


def through_provider(client, name, **options):
    return client.get(callback_for(client, name, **options), follow=True)


def link(user):
    sign_in(client := Client(), user.username)
    assert "Confirm that it is you" in through_provider(client, "ada", process="connect").text
    assert "Linked to" in client.post("/admin/account/confirm/", {"password": PASSWORD}, follow=True).text
    return client


@pytest.mark.parametrize("claims", [{}, {"unverified": "yes"}])
def test_neither_a_name_nor_an_email_address_finds_or_makes_an_account(configure, owner, client, claims):
    User.objects.update(email="owner@example.com")
    assert "No account here is linked" in through_provider(client, "owner", email="owner@example.com", **claims).text
    assert not is_in(client) and User.objects.count() == 1


def test_an_invitation_makes_a_new_account_even_under_a_taken_name(configure, owner, workspace, client):
    client.get(invitation := invite(workspace, "operator"))
    home = through_provider(client, "Owner", email="owner@example.com", unverified="yes")
    assert "Workspace: Default" in home.text and "no password yet" not in home.text
    joined = User.objects.get(username="Owner2")
    assert (joined.is_superuser, joined.email, joined.memberships.get().role) == (False, "", "operator")
    assert client.get(invitation).status_code == 404
    assert round(client.session.get_expiry_age() / 3600) == 12

    client.post("/admin/password_change/", dict.fromkeys(["new_password1", "new_password2"], "a long enough phrase"))
    assert not User.objects.get(pk=joined.pk).has_usable_password()
    assert "Scan this" in client.get("/admin/account/two-factor/on/").text


def test_a_linked_account_signs_in_with_its_second_factor_until_it_is_unlinked(configure, member, client):
    own = link(member)
    secret = give_second_factor(member)
    assert "Second step" in through_provider(client, "ada").text and not is_in(client)
    client.post("/admin/login/code/", {"code": code_for(secret)})
    assert log()[-1] == "member signed in (With single sign-on and code)"
    own.post("/admin/account/", {"account": member.socialaccount_set.get().pk})
    assert "No account here is linked" in through_provider(Client(), "ada").text


def test_another_provider_cannot_claim_a_linked_account(configure, issuer, member, client):
    link(member)
    configure(ISSUER=issuer.replace("127.0.0.1", "localhost"))
    assert "No account here is linked" in through_provider(client, "ada").text


def test_an_answer_counts_only_in_the_browser_that_asked(configure, member, client):
    link(member)
    assert "did not succeed" in client.get(callback_for(Client(), "ada"), follow=True).text
    assert not is_in(client)


def test_a_wrong_secret_is_reported(configure, client, caplog):
    configure(CLIENT_SECRET="mistyped")
    assert "Signing in with Acme ID did not succeed" in through_provider(client, "ada").text
    assert "invalid_client" in caplog.text


@pytest.mark.parametrize("changes", [{"CLIENT_ID": ""}, {"ISSUER": "http://id.example.com"}, {"ISSUER": "example"}])
def test_half_or_unsafe_settings_stop_the_start(configure, changes):
    with pytest.raises(ImproperlyConfigured, match="AGENTPLATFORM_OIDC_ISSUER"):
        configure(**changes)


def test_without_a_provider_there_is_no_button(db, client):
    assert "Continue with" not in client.get("/admin/login/").text
    assert client.post("/admin/login/oidc/").status_code == 404
