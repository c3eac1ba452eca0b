import re
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from builder.models import AuditEntry, Invitation
from tests.accounts.people import invite, is_in, join, log, person, rest_as, signed_in


def test_a_link_from_the_members_page_makes_one_member_and_is_stored_nowhere(boss, client):
    page = signed_in(boss).post("/admin/members/", {"name": "Ada", "role": "operator"}).text
    link, token = re.search(r"/admin/invitation/(\w+)/", page).group(0, 1)
    assert "with the role operator" in client.get(link).text
    assert token not in str([*Invitation.objects.values(), *AuditEntry.objects.values(), client.session.load()])

    assert "Workspace: Default" in join(client, link).text
    assert User.objects.get(username="ada").memberships.get().role == "operator"
    assert log(action="joined") == ["ada joined workspace Default (As operator, by the invitation for Ada from boss)"]
    assert join(Client(), link, "eve").status_code == 404
    assert not User.objects.filter(username="eve").exists()


def test_an_expired_or_withdrawn_link_makes_nobody(boss, workspace, client):
    expired = invite(workspace)
    Invitation.objects.update(expires_at=timezone.now())
    withdrawn = invite(workspace)
    signed_in(boss).post(f"/admin/invitations/{Invitation.objects.first().pk}/withdraw/")
    for link in (expired, withdrawn):
        assert "Ask for a new one" in join(client, link).text
    assert list(User.objects.all()) == [boss]


@pytest.mark.parametrize("name", ["boss", "BOSS", "", "a\0b"])
def test_a_taken_or_bad_name_neither_signs_in_nor_spends_the_link(boss, workspace, client, name):
    assert join(client, invite(workspace), name).context["form"].errors["username"]
    assert not is_in(client) and Invitation.objects.exists()


def test_a_user_of_another_workspace_joins_with_their_account(outsider, workspace):
    client, link = signed_in(outsider), invite(workspace, "builder")
    assert "Join as outsider" in client.get(link).text
    assert "Workspace: Default" in client.post(link, follow=True).text
    assert outsider.memberships.get(workspace=workspace).role == "builder"


def test_a_member_gains_nothing_from_a_link(workspace):
    viewer = person("vera", workspace, "viewer")
    assert signed_in(viewer).post(invite(workspace, "owner")).status_code == 409
    assert viewer.memberships.get().role == "viewer" and Invitation.objects.exists()


def test_the_api_and_the_command_make_links_too(workspace, command):
    rest = rest_as("owner", workspace)
    made = rest.ok("post", "invitations/", {"role": "builder"})
    assert rest.ok("get", f"invitations/{made['id']}/") == made | {"link": None}
    assert "role" in rest.refused(400, "post", "invitations/", {"role": "chat"})
    for name, link in {"ada": made["link"], "bob": command("user", "invite", "--role", "owner")}.items():
        join(Client(), urlsplit(link).path, name)
    assert command("user", "list") == "ada\tbuilder in default\nbob\towner in default"
