import re

import pytest

from builder.models import ApiKey, Invitation, Workspace
from tests.accounts.people import log, person, rest_as, signed_in
from tests.admin.pages import submit
from tests.api.conftest import Rest


def page_of(user):
    return f"/admin/members/{user.memberships.get().pk}/"


def key_made_by(user, role):
    return Rest(re.search(r"ap_\w{48}", submit(signed_in(user), "/admin/builder/apikey/add/", role=role).text)[0])


def test_a_new_role_and_a_removal_apply_to_the_next_request(boss, member):
    theirs, ours = signed_in(member), signed_in(boss)
    ours.post(page_of(member), {"role": "viewer"})
    assert "This needs the builder role" in theirs.post("/admin/builder/secret/add/").text
    ours.post(f"{page_of(member)}remove/")
    assert theirs.get("/api/v1/agents/").status_code == 403
    assert log(kind="member") == ["boss changed member member (Role: builder → viewer)", "boss deleted member member"]


def test_a_role_that_does_not_exist_is_refused(boss, member):
    assert signed_in(boss).post(page_of(member), {"role": "chat"}).status_code == 400


def test_the_last_owner_stays_by_every_way(boss, workspace, admin_user):
    client, rest, administrator = signed_in(boss), rest_as("owner", workspace), signed_in(admin_user)
    path, user_page = f"members/{boss.memberships.get().pk}/", f"/admin/auth/user/{boss.pk}"
    answers = [
        client.post(page_of(boss), {"role": "builder"}, follow=True).text,
        client.post(f"{page_of(boss)}remove/", follow=True).text,
        rest.refused(409, "patch", path, {"role": "viewer"}),
        rest.refused(409, "delete", path),
        submit(administrator, f"{user_page}/change/", workspaces=[]).text,
        submit(administrator, f"{user_page}/change/", is_active=[]).text,
        administrator.post(f"{user_page}/delete/", {"post": "yes"}).text,
    ]
    assert ["boss is the last owner" in answer for answer in answers] == [True] * len(answers)
    person("heir", workspace, "owner")
    assert rest.ok("patch", path, {"role": "viewer"})["role"] == "viewer"


def test_two_owners_cannot_be_deleted_together(boss, workspace, admin_user):
    both = {"action": "delete_selected", "_selected_action": [boss.pk, person("heir", workspace, "owner").pk]}
    assert "is the last owner" in signed_in(admin_user).post("/admin/auth/user/", both | {"post": "yes"}).text


def test_a_former_owner_keeps_no_higher_role_through_keys_or_links(boss, workspace):
    former = person("former", workspace, "owner")
    key = key_made_by(former, "owner")
    second_hand = Rest(key.ok("post", "api-keys/", {"role": "owner"})["key"])
    key.ok("post", "invitations/", {"role": "owner"})
    signed_in(boss).post(page_of(former), {"role": "viewer"})
    for rest in (key, second_hand):
        rest.ok("get", "agents/")
        rest.refused(403, "post", "secrets/", {"name": "shop", "value": "x"})
    assert not Invitation.objects.exists()


@pytest.mark.parametrize("way", ["removed", "switched off", "deleted"])
def test_who_leaves_takes_their_keys_along(boss, workspace, admin_user, way):
    former = person("former", workspace, "owner")
    key_made_by(former, "builder"), key_made_by(former, "chat")
    client, user_page = signed_in(admin_user), f"/admin/auth/user/{former.pk}"
    if way == "removed":
        assert "keys that they made stop working" in client.get(f"{page_of(former)}remove/").text
        client.post(f"{page_of(former)}remove/")
    elif way == "switched off":
        submit(client, f"{user_page}/change/", is_active=[])
    else:
        client.post(f"{user_page}/delete/", {"post": "yes"})
    assert not ApiKey.objects.exists()


def test_a_new_workspace_has_its_maker_as_owner(owner):
    submit(signed_in(owner), "/admin/builder/workspace/add/", name="Sales", slug="sales")
    assert Workspace.objects.get(slug="sales").memberships.get(user=owner).role == "owner"
    assert log(workspace__slug="sales") == ["owner added workspace Sales", "owner added member owner (Role: owner)"]


def test_a_role_holds_in_its_own_workspace_only(boss, elsewhere):
    boss.memberships.create(workspace=elsewhere, role="viewer")
    client = signed_in(boss)
    assert client.get("/admin/members/?workspace=elsewhere", follow=True).status_code == 403
    assert client.get("/api/v1/members/").status_code == 403
    assert client.get("/api/v1/members/?workspace=default").status_code == 200
