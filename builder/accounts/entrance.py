"""The ways in: a password, an invitation, and the link for a lost password. None skips the second factor."""

from typing import Any

from allauth.account.forms import LoginForm
from allauth.account.internal.stagekit import clear_login
from allauth.account.utils import perform_login
from allauth.account.views import LoginView
from django.contrib import messages
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache

from builder import access
from builder.accounts import invitations
from builder.accounts.pages import page
from builder.audit import signins
from builder.errors import PlatformError
from builder.models import Invitation, Workspace

INVITATION = "invitation"
"""In the session: the invitation whose page was opened, for when the provider sends somebody new back."""
PASSWORD_ADVICE = "At least 10 characters, and not a common password."


class SignInForm(LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label, self.fields["password"].help_text = "User name", ""

    def add_prefix(self, field_name: str) -> str:
        """Scripts and password managers know Django's name for the field."""
        return "username" if field_name == "login" else field_name


def sign_in(request: HttpRequest) -> Any:
    clear_login(request)  # Coming back here gives up a sign-in that waits for its code.
    return LoginView.as_view(form_class=SignInForm)(request)


class NewAccountForm(UserCreationForm[User]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        name, password, again = self.fields.values()
        name.label, name.help_text = "User name", ""
        password.help_text = PASSWORD_ADVICE
        again.label, again.help_text = "Password again", ""


def home_of(workspace: Workspace) -> str:
    return reverse("admin:index", query={access.WORKSPACE: workspace.slug})


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link spends nothing, so a chat program's preview does no harm."""
    try:
        invitation = invitations.find(token)
        return (
            as_user(request, invitation, user) if isinstance(user := request.user, User) else anew(request, invitation)
        )
    except PlatformError as error:
        return page(request, "message", error.status, title="This link cannot be used", lead=error.message)


def as_user(request: HttpRequest, invitation: Invitation, user: User) -> HttpResponse:
    if request.method != "POST":
        return offer(request, invitation)
    invitations.accept(access.person(request, user), invitation, user)
    return redirect(home_of(invitation.workspace))


def anew(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    request.session[INVITATION] = invitation.pk
    form = NewAccountForm(request.POST if request.method == "POST" else None, instance=User(is_staff=True))
    if not form.is_valid():
        return offer(request, invitation, form=form)
    try:
        with transaction.atomic():
            user = form.save()
            invitations.accept(access.person(request, user), invitation, user)
    except IntegrityError:
        raise PlatformError("Somebody took this user name just now. Open the link again.") from None
    response: HttpResponse = perform_login(request, user, redirect_url=home_of(invitation.workspace))
    return response


def offer(request: HttpRequest, invitation: Invitation, **context: Any) -> HttpResponse:
    lead = f"You are invited to this workspace with the role {invitation.role}."
    return page(request, "invitation", title=f"Join {invitation.workspace}", lead=lead, next=request.path, **context)


class NewPassword(PasswordResetConfirmView):
    success_url = reverse_lazy("account_login")

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        password, again = form.fields.values()
        password.help_text, again.label, again.help_text = PASSWORD_ADVICE, "New password again", ""
        return form

    def form_valid(self, form: Any) -> HttpResponse:
        signins.note(self.request, form.user, "set a new password", "With a link from the command line")
        messages.success(self.request, f"Your password is set. Sign in with it as {form.user}.")
        return super().form_valid(form)


new_password = NewPassword.as_view()
