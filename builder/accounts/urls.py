"""Below /admin/. Of allauth's pages only these exist, so there is no sign-up and nothing that needs mail.

The names that begin with account_, mfa_ and socialaccount_ are those that allauth redirects to.
"""

from django.urls import path

from builder.accounts.pages import dressed, on_demand

CODE = "Enter the code from your authenticator app, or one of your recovery codes."
CONFIRM = {"title": "Confirm that it is you", "submit": "Confirm"}

sign_in = dressed("builder.accounts.entrance.sign_in", "sign_in", title="Sign in", submit="Sign in")
account = dressed("builder.accounts.own.account", "account", title="Your account")

urlpatterns = [
    path("login/", sign_in, name="account_login"),
    path(
        "login/code/",
        dressed("allauth.mfa.base.views.authenticate", "code", title="Second step", lead=CODE, submit="Sign in"),
        name="mfa_authenticate",
    ),
    path("login/oidc/", on_demand("builder.accounts.oidc.start"), name="oidc_start"),
    path("login/oidc/callback/", on_demand("builder.accounts.oidc.callback"), name="oidc_callback"),
    path("invitation/<slug:token>/", on_demand("builder.accounts.entrance.join"), name="invitation"),
    path(
        "new-password/<slug:uidb64>/<slug:token>/",
        dressed("builder.accounts.entrance.new_password", "new_password", submit="Set password"),
        name="new_password",
    ),
    path("account/", account, name="mfa_index"),
    path("account/", account, name="socialaccount_connections"),
    path(
        "account/confirm/",
        dressed("allauth.account.views.reauthenticate", "form", lead="Enter your password.", **CONFIRM),
        name="account_reauthenticate",
    ),
    path(
        "account/confirm/code/",
        dressed("allauth.mfa.base.views.reauthenticate", "form", lead=CODE, **CONFIRM),
        name="mfa_reauthenticate",
    ),
    path(
        "account/two-factor/on/",
        dressed("allauth.mfa.totp.views.activate_totp", "two_factor", title="Turn on two-factor", submit="Turn on"),
        name="mfa_activate_totp",
    ),
    path(
        "account/two-factor/off/",
        dressed(
            "allauth.mfa.totp.views.deactivate_totp",
            "form",
            title="Turn off two-factor",
            lead="Signing in will no longer ask for a code, and your recovery codes stop working.",
            submit="Turn off",
        ),
        name="mfa_deactivate_totp",
    ),
    path(
        "account/recovery-codes/",
        dressed("allauth.mfa.recovery_codes.views.view_recovery_codes", "recovery_codes", title="Recovery codes"),
        name="mfa_view_recovery_codes",
    ),
    path(
        "account/recovery-codes/new/",
        dressed(
            "allauth.mfa.recovery_codes.views.generate_recovery_codes",
            "form",
            title="Make new recovery codes",
            lead="Those that you have now stop working.",
            submit="Make new codes",
        ),
        name="mfa_generate_recovery_codes",
    ),
]
