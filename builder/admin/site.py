"""The admin site: it opens a workspace for each request, and has the home and password pages."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.views import PasswordChangeView
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, resolve, reverse
from unfold.sites import UnfoldAdminSite
from unfold.widgets import UnfoldAdminPasswordWidget

from builder import access
from builder.accounts.pages import lacks_password, may_set_password
from builder.accounts.urls import sign_in
from builder.admin import display
from builder.admin.current import caller_of, has_role, user_of, workspace_of
from builder.caller import ROLES, Needs
from builder.errors import Forbidden, PlatformError
from builder.models import Agent, Connection, Package, Workspace
from builder.spec.agent import WIZARD

View = Callable[..., HttpResponse]
HomePart = Callable[[HttpRequest], dict[str, Any]]
AGENTS_AT_HOME = 12
WITHOUT_WORKSPACE = {"logout", "password_change", "password_change_done", "jsi18n"}


class FirstPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget = UnfoldAdminPasswordWidget(field.widget.attrs)


class Autocomplete(AutocompleteJsonView):
    def serialize_result(self, obj: Model, to_field_name: str) -> dict[str, str]:
        return {"id": str(obj.pk), "text": display.package_label(obj) if isinstance(obj, Package) else str(obj)}


def open_workspace(request: HttpRequest) -> HttpResponse | None:
    """A redirect if the request switches workspace. Raises `PlatformError` if the user may not be there."""
    workspace, query = workspace_of(request), request.GET.copy()
    if query.pop(access.WORKSPACE, None):
        request.session[access.WORKSPACE] = workspace.pk
    elif (origin := request.POST.get("_workspace")) and origin != workspace.slug:
        query[access.WORKSPACE] = origin  # Another tab switched since this form was opened.
    else:
        return None
    return HttpResponseRedirect(f"{request.path}?{query.urlencode()}".rstrip("?"), preserve_request=True)


@lru_cache(maxsize=256)
def view_at(address: str) -> View:
    """Each page asks this of every entry of its menu."""
    return resolve(address).func


class Site(UnfoldAdminSite):
    index_title = "Home"
    own_pages: list[URLPattern] = []
    home_parts: list[HomePart] = []

    def route(self, route: str, name: str, needs: Needs | None = None) -> Callable[[View], View]:
        """Register a page that belongs to no model."""

        def register(view: View) -> View:
            self.own_pages.append(path(route, self.admin_view(view, needs=needs), name=name))
            return view

        return register

    def at_home(self, part: HomePart) -> HomePart:
        """Register what gives more context to the home page."""
        self.home_parts.append(part)
        return part

    def get_urls(self) -> list[Any]:
        return [*self.own_pages, *super().get_urls()]

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False, needs: Needs | None = None) -> Any:
        """Without `needs`, a model admin's method takes that admin's, and any other view the default ones."""
        roles: Needs = needs or getattr(getattr(view, "__self__", None), "needs", Needs())

        @wraps(view)
        def in_workspace(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if request.resolver_match and request.resolver_match.url_name in WITHOUT_WORKSPACE:
                return view(request, *args, **kwargs)
            try:
                if switched := open_workspace(request):
                    return switched
                caller_of(request).require(roles.role_for(request.method))
                return view(request, *args, **kwargs)
            except PlatformError as error:
                return self.refuse(request, error)
            except PermissionDenied:
                return self.refuse(request, Forbidden("Your role does not allow this."))

        vars(in_workspace)["needs"] = roles
        return super().admin_view(in_workspace, cacheable)

    def refuse(self, request: HttpRequest, error: PlatformError) -> TemplateResponse:
        return self.page(request, "admin/refused.html", error.status, title="Not possible", cause=error.message)

    def may_open(self, request: HttpRequest, url: str) -> bool:
        """For menus and links, so that they offer no page that would refuse."""
        view = view_at(url.removeprefix(settings.PREFIX).partition("?")[0])
        if model_admin := getattr(view, "model_admin", None):
            return bool(model_admin.has_view_permission(request))
        return has_role(request, getattr(view, "needs", Needs()).read)

    def has_permission(self, request: HttpRequest) -> bool:
        """Roles decide the rest."""
        return request.user.is_active

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        """Django's own page knows no throttle and no second factor."""
        return sign_in(request)

    def page(self, request: HttpRequest, template: str, code: int = 200, /, **context: Any) -> TemplateResponse:
        return TemplateResponse(request, template, self.each_context(request) | context, status=code)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if self.has_permission(request):
            with suppress(PlatformError):
                workspace = workspace_of(request)
                others = Workspace.objects.open_to(user_of(request)).exclude(pk=workspace.pk)
                home = reverse("admin:index")
                context |= {
                    "workspace": workspace,
                    "can": {role: caller_of(request).has(role) for role in ROLES},
                    "lacks_password": lacks_password(user_of(request)),
                    "site_subheader": f"Workspace: {workspace}",
                    "site_dropdown": [
                        {"title": f"Open {each}", "link": f"{home}?workspace={each.slug}", "icon": "swap_horiz"}
                        for each in others[:20]
                    ],
                    "wizard_url": display.chat_url(Agent(slug=WIZARD, workspace=workspace)),
                }
        return context

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        workspace_id = workspace_of(request).pk
        agents = Agent.objects.within(workspace_id).filter(archived_at=None)
        newest = list(display.with_state(agents).order_by("-id")[: AGENTS_AT_HOME + 1])
        cards = [(agent, display.state_of(agent), display.chat_link(agent)) for agent in newest[:AGENTS_AT_HOME]]
        connected = Connection.objects.within(workspace_id).exists()
        more = len(newest) > len(cards)
        parts = {name: value for part in self.home_parts for name, value in part(request).items()}
        return self.page(request, "admin/home.html", title="Home", cards=cards, more=more, connected=connected, **parts)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The menu is our own, so no page shows Django's."""
        return []

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def password_change_done(self, request: HttpRequest, extra_context: Any = None) -> Any:
        messages.success(request, f"Your password is set. You sign in with it and the user name “{request.user}”.")
        return redirect("admin:index")

    def autocomplete_view(self, request: HttpRequest) -> Any:
        return Autocomplete.as_view(admin_site=self)(request)

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        if not may_set_password(user_of(request)):
            return redirect("mfa_index")
        if user_of(request).has_usable_password():
            return super().password_change(request, extra_context)
        lead = f'From then on you sign in with the user name "{request.user}" and this password.'
        return PasswordChangeView.as_view(
            form_class=FirstPasswordForm,
            template_name="admin/form_page.html",
            title="Set a password",
            success_url=reverse("admin:password_change_done"),
            extra_context=self.each_context(request) | {"lead": lead, "submit": "Set password"},
        )(request)


site = Site()
