"""A person's own account: their password, their second factor and their link to the provider."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.views import ConnectionsView

from builder.accounts.pages import may_set_password, provider


class Account(ConnectionsView):
    def get_context_data(self, **context: Any) -> Any:
        user: Any = self.request.user
        factors = {each.type: each.wrap() for each in Authenticator.objects.filter(user=user)}
        codes = factors.get(Authenticator.Type.RECOVERY_CODES)
        issuer = (provider() or {}).get("provider_id")
        return super().get_context_data(
            may_set_password=may_set_password(user),
            has_second_factor=Authenticator.Type.TOTP in factors,
            codes_left=len(codes.get_unused_codes()) if codes else 0,
            links=SocialAccount.objects.filter(user=user, provider=issuer),
            **context,
        )


account = Account.as_view()
