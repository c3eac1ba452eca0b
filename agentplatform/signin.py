"""The one-time link that `serve` prints until an owner has a password."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator as tokens
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET
lazy from allauth.account.utils import perform_login

from builder import links
from builder.models import Membership, Workspace
from builder.models.agents import free_name
from builder.spec.agent import WIZARD


def link() -> str | None:
    owners = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if any(owner.has_usable_password() for owner in owners):
        return None
    if not (owner := owners.first()):
        owner = User.objects.create_superuser(free_name(User.objects.all(), "username", "owner"))
        Membership.objects.create(user=owner, workspace=Workspace.objects.earliest("pk"), role="owner")
    return links.absolute(f"/sign-in/{owner.pk}/{tokens.make_token(owner)}/")


@require_GET
def sign_in(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    """The token is bound to the time of the last sign-in, so using it spends it. A second factor still applies."""
    owner = User.objects.filter(pk=user_id, is_superuser=True, is_active=True).first()
    if owner and not owner.has_usable_password() and tokens.check_token(owner, token):
        response: HttpResponse = perform_login(request, owner, redirect_url=reverse("chat", args=[WIZARD]))
        return response
    if not request.user.is_authenticated:
        return render(request, "link_spent.html", status=403)
    return redirect("chat", slug=WIZARD)
