"""Users and workspaces, which only operators (superusers) edit."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import User
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import TabularInline
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from builder.admin.base import BaseAdmin
from builder.admin.current import user_of, workspace_of
from builder.admin.site import site
from builder.models import Membership, Workspace


class OperatorAdmin(BaseAdmin):
    def allows(self, request: HttpRequest, method: str) -> bool:
        return user_of(request).is_superuser


class AccessFields(forms.Form):
    workspaces = forms.ModelMultipleChoiceField(
        Workspace.objects.all(),
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="A member can build agents and read all conversations there.",
    )


class NewUserForm(UserCreationForm, AccessFields):
    usable_password: Any = None


class UserForm(UserChangeForm, AccessFields):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["workspaces"] = list(Workspace.objects.filter(memberships__user=self.instance))


@admin.register(User, site=site)
class UserAdmin(OperatorAdmin, DjangoUserAdmin[User]):
    about = "People who can sign in here. Members work in their workspaces; operators can do everything."
    form, add_form, change_password_form = UserForm, NewUserForm, AdminPasswordChangeForm
    add_form_template = None
    add_fieldsets: Any = [(None, {"fields": ["username", "password1", "password2", "workspaces", "is_superuser"]})]
    fieldsets = [(None, {"fields": ["username", "password", "email", "workspaces", "is_active", "is_superuser"]})]
    list_display = ["username", "email", "role", "member_of", "last_login"]
    list_filter = ["is_active"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        memberships = Prefetch("memberships", Membership.objects.select_related("workspace"))
        return super().get_queryset(request).prefetch_related(memberships)

    def role(self, user: User) -> str:
        return "Cannot sign in" if not user.is_active else "Operator" if user.is_superuser else "Member"

    def member_of(self, user: User) -> str:
        return ", ".join(each.workspace.name for each in user.memberships.all())

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "is_superuser":
            kwargs |= {"label": "Operator", "help_text": "May manage users, and open every workspace."}
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        form = super().get_form(request, obj, **kwargs)
        if obj == request.user:  # Nobody locks themselves out, so an operator always remains.
            form.base_fields["is_active"].disabled = form.base_fields["is_superuser"].disabled = True
        return form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"workspaces": [workspace_of(request)]}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = True
        obj.save()
        obj.memberships.exclude(workspace__in=form.cleaned_data["workspaces"]).delete()
        for workspace in form.cleaned_data["workspaces"]:
            obj.memberships.get_or_create(workspace=workspace)

    def obstacles(self, request: HttpRequest, rows: Sequence[User]) -> list[str]:
        return ["You cannot delete yourself."] if request.user in rows else []


class Members(TabularInline):
    model = Membership
    verbose_name, verbose_name_plural = "member", "members"
    autocomplete_fields = ["user"]
    extra = 0


@admin.register(Workspace, site=site)
class WorkspaceAdmin(OperatorAdmin):
    about = "A workspace holds one team's agents, connections and conversations. Nothing is shared between them."
    when_deleted = "All of its agents, conversations, connections, secrets and API keys are deleted too."
    inlines = [Members]
    list_display = ["name", "slug", "members", "open"]
    prepopulated_fields = {"slug": ["name"]}
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workspace]:
        return Workspace.objects.annotate(member_count=Count("memberships")).order_by("id")

    def members(self, workspace: Any) -> int:
        return int(workspace.member_count)

    def open(self, workspace: Workspace) -> str:
        url = reverse("admin:index", query={"workspace": workspace.slug})
        return format_html('<a class="ap-link" href="{}">Open</a>', url)

    def obstacles(self, request: HttpRequest, rows: Sequence[Workspace]) -> list[str]:
        current = workspace_of(request)
        return [f"You are working in “{current}”. Open another workspace first."] if current in rows else []
