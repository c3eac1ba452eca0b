"""What people do at the door."""

import time
from urllib.parse import urlsplit

from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.contrib.auth.models import User
from django.test import Client

from builder.accounts import invitations
from builder.caller import Caller
from builder.models import ApiKey, AuditEntry, Invitation, Membership
from tests.api.conftest import Rest

PASSWORD = "correct horse battery"


def person(name, workspace, role):
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
    Membership.objects.create(user=user, workspace=workspace, role=role)
    return user


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def rest_as(role, workspace, **fields):
    return Rest(ApiKey(workspace=workspace, role=role, **fields).issue())


def sign_in(client, name, password=PASSWORD, **request):
    return client.post("/admin/login/", {"username": name, "password": password}, follow=True, **request)


def confirm(client):
    client.post("/admin/account/confirm/", {"password": PASSWORD})


def is_in(client):
    return "_auth_user_id" in client.session


def invite(workspace, role="viewer"):
    return urlsplit(invitations.create(Caller.terminal(workspace.pk), Invitation(role=role))).path


def join(client, link, name="ada"):
    return client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD}, follow=True)


def give_second_factor(user):
    TOTP.activate(user, secret := generate_totp_secret())
    return secret


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def log(**filters):
    """The audit log in words, oldest first."""
    entries = AuditEntry.objects.filter(**filters).order_by("id")
    return [f"{entry} ({entry.detail})".removesuffix(" ()") for entry in entries]
