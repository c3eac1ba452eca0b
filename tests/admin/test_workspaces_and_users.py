from django.contrib.auth.models import User

from builder.models import Agent, Membership, Secret, Workspace
from tests.admin.pages import Fields, submit


def test_a_link_switches_the_workspace_for_later_pages(builder, member, elsewhere, greeter):
    Membership.objects.create(user=member, workspace=elsewhere)
    switched = builder.get("/admin/builder/agent/?q=g&workspace=elsewhere", follow=True)
    assert switched.redirect_chain == [("/admin/builder/agent/?q=g", 307)]
    home = builder.get("/admin/").text
    assert "Workspace: Elsewhere" in home
    assert "/chat/agent-father/?workspace=elsewhere" in home
    assert "Greeter" not in home


def test_a_link_cannot_open_a_foreign_workspace(builder, elsewhere):
    assert builder.get("/admin/?workspace=elsewhere").status_code == 404
    assert "Workspace: Default" in builder.get("/admin/").text


def test_a_form_saves_into_the_workspace_it_was_opened_in(builder, member, workspace, elsewhere):
    Membership.objects.create(user=member, workspace=elsewhere)
    form = Fields(builder.get("/admin/builder/secret/add/").text).values
    builder.get("/admin/?workspace=elsewhere")
    builder.post("/admin/builder/secret/add/", form | {"name": "shop", "value": "x"}, follow=True)
    assert Secret.objects.get().workspace == workspace


def test_a_form_cannot_move_a_row(builder, greeter, elsewhere, workspace):
    submit(builder, f"/admin/builder/agent/{greeter.pk}/change/", workspace=elsewhere.pk, name="Moved")
    assert Agent.objects.get(name="Moved").workspace == workspace


def test_a_user_without_a_workspace_is_told_so_and_can_sign_out(builder, member):
    member.memberships.all().delete()
    response = builder.get("/admin/")
    assert (response.status_code, "not a member of any workspace" in response.text) == (403, True)
    builder.post("/admin/logout/")
    assert builder.get("/admin/").status_code == 302


def test_an_added_user_signs_in_to_the_workspaces_they_were_given(client, owner, elsewhere):
    client.force_login(owner)
    password = "a long enough phrase"
    fields = {"username": "ada", "password1": password, "password2": password, "workspaces": [elsewhere.pk]}
    submit(client, "/admin/auth/user/add/", **fields)
    client.logout()
    home = client.post("/admin/login/?next=/admin/", {"username": "ada", "password": password}, follow=True)
    assert "Workspace: Elsewhere" in home.text


def test_an_operator_cannot_lock_themselves_out(client, owner):
    client.force_login(owner)
    submit(client, f"/admin/auth/user/{owner.pk}/change/", is_active=[], is_superuser=[], email="o@example.com")
    client.post(f"/admin/auth/user/{owner.pk}/delete/", {"post": "yes"})
    assert User.objects.filter(is_active=True, is_superuser=True, email="o@example.com").exists()


def test_a_workspace_is_deleted_with_all_it_holds_but_not_from_inside(
    client, owner, workspace, elsewhere, greeter, converse
):
    converse(greeter, {"input": "hi"})
    client.force_login(owner)
    url = f"/admin/builder/workspace/{workspace.pk}/delete/"
    assert "Open another workspace first" in client.post(url, {"post": "yes"}).text
    client.get("/admin/?workspace=elsewhere")
    client.post(url, {"post": "yes"})
    assert list(Workspace.objects.all()) == [elsewhere]


def test_only_a_first_password_needs_no_old_one(client, owner):
    owner.set_unusable_password()
    owner.save()
    client.force_login(owner)
    assert "You have no password yet" in client.get("/admin/").text
    for password in ("my first long password", "my second long password"):
        submit(client, "/admin/password_change/", new_password1=password, new_password2=password)
    assert User.objects.get(pk=owner.pk).check_password("my first long password")
    home = client.get("/admin/password_change/done/", follow=True).text
    assert "Start the wizard" in home and "You have no password yet" not in home
