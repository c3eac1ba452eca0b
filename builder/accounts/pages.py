"""Showing the pages of django-allauth, and those beside them, in the admin's look."""

import pkgutil
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from unfold.widgets import INPUT_CLASSES

lazy from builder.admin.site import site

View = Callable[..., HttpResponse]


def provider() -> dict[str, Any] | None:
    """The settings of the provider for single sign-on, if there is one."""
    return next(iter(settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]), None)


def may_set_password(user: User) -> bool:
    """Who came through the provider gets no second way in, or leaving the company would not lock them out."""
    if user.has_usable_password() or user.is_superuser or not (configured := provider()):
        return True
    return not User.objects.filter(pk=user.pk, socialaccount__provider=configured["provider_id"]).exists()


def lacks_password(user: User) -> bool:
    """Whether to remind them to set one."""
    return not user.has_usable_password() and may_set_password(user)


def on_demand(name: str) -> View:
    """The view with this dotted name, which is imported when somebody first asks for it."""
    return lambda request, **parts: pkgutil.resolve_name(name)(request, **parts)


def dressed(view_name: str, template: str, **texts: str) -> View:
    @never_cache
    def view(request: HttpRequest, **parts: Any) -> HttpResponse:
        response = on_demand(view_name)(request, **parts)
        if isinstance(response, TemplateResponse):
            return page(request, template, response.status_code, **(response.context_data or {}) | texts)
        return response

    return view


def page(request: HttpRequest, template: str, code: int = 200, /, **context: Any) -> TemplateResponse:
    for position, field in enumerate(form.fields.values() if (form := context.get("form")) else []):
        field.widget.attrs |= {"class": " ".join(INPUT_CLASSES), "placeholder": False, "autofocus": position == 0}
    if configured := provider():
        context["provider"] = configured["name"]
    return site.page(request, f"accounts/{template}.html", code, **context)
