"""The page on which owners manage a workspace's members and invitations."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from builder import limits
from builder.accounts import invitations, members
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.caller import OWNERS_ONLY
from builder.errors import Conflict
from builder.models import ApiKey, Invitation, MemberRole, Membership

NAMED_KEYS, PER_PAGE = 10, 50


class InvitationForm(forms.ModelForm[Invitation]):
    class Meta:
        model = Invitation
        fields = ["name", "role"]
        widgets = {"name": UnfoldAdminTextInputWidget, "role": UnfoldAdminSelectWidget}


@site.route("members/", "members", OWNERS_ONLY)
def overview(request: HttpRequest) -> HttpResponse:
    """The answer to the POST is the one place for a new link: a redirect would have to store it somewhere."""
    caller, form = caller_of(request), InvitationForm(request.POST or None)
    link = invitations.create(caller, form.instance) if form.is_valid() else ""
    return site.page(
        request,
        "accounts/members.html",
        title="Members",
        paging=Paginator(members.of(caller.workspace_id), PER_PAGE).get_page(request.GET.get("page")),
        invitations=invitations.valid().filter(workspace_id=caller.workspace_id).select_related("created_by"),
        roles=[(role, label, members.MEANINGS[role]) for role, label in MemberRole.choices],
        form=InvitationForm() if link else form,
        link=link,
        days=limits.INVITATION_DAYS,
    )


def membership_of(request: HttpRequest, pk: int) -> Membership:
    return get_object_or_404(Membership.objects.within(caller_of(request).workspace_id), pk=pk)


@site.route("members/<int:pk>/", "member", OWNERS_ONLY)
@require_POST
def change_role(request: HttpRequest, pk: int) -> HttpResponse:
    membership = membership_of(request, pk)
    try:
        members.change_role(caller_of(request), membership, request.POST.get("role", ""))
    except Conflict as error:
        messages.error(request, error.message)
        return redirect("admin:members")
    messages.success(request, f"{membership.user} now has the role {membership.role}.")
    return redirect("admin:index" if membership.user == request.user else "admin:members")


@site.route("members/<int:pk>/remove/", "member_remove", OWNERS_ONLY)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    membership = membership_of(request, pk)
    if members.is_last_owner(membership):
        messages.error(request, members.last_owner(membership))
        return redirect("admin:members")
    if request.method != "POST":
        title = f"Remove {membership.user}?"
        return site.page(request, "admin/form_page.html", title=title, lead=consequences(membership), submit="Remove")
    members.remove(caller_of(request), membership)
    messages.success(request, f"{membership.user} is no longer a member.")
    return redirect("admin:index" if membership.user == request.user else "admin:members")


def consequences(membership: Membership) -> str:
    if membership.user.is_superuser:
        return "As an administrator of the installation, they can still open this workspace."
    made = ApiKey.objects.within(membership.workspace_id).filter(created_by=membership.user)
    loss = f"They lose access to {membership.workspace} at once. Their account stays."
    if names := ", ".join(map(str, made[:NAMED_KEYS])):
        return f"{loss} These API keys that they made stop working, so first replace any that are in use: {names}."
    return loss


@site.route("invitations/<int:pk>/withdraw/", "invitation_withdraw", OWNERS_ONLY)
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Invitation.objects.within(caller_of(request).workspace_id), pk=pk).delete()
    messages.success(request, "The link no longer works.")
    return redirect("admin:members")
