"""Users and workspaces, which only administrators (superusers) edit."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminSelectWidget

from builder.accounts import grants, members
from builder.admin.base import BaseAdmin
from builder.admin.current import caller_of, user_of, workspace_of
from builder.admin.site import site
from builder.models import MemberRole, Membership, Workspace


class InstallationAdmin(BaseAdmin):
    def allows(self, request: HttpRequest, method: str) -> bool:
        return user_of(request).is_superuser


class AccessFields(forms.Form):
    workspaces = forms.ModelMultipleChoiceField(
        Workspace.objects.all(),
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )
    role = forms.ChoiceField(
        choices=MemberRole.choices,
        initial=MemberRole.VIEWER,
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text="For the workspaces that you tick now. A workspace's Members page changes it later.",
    )


class NewUserForm(UserCreationForm, AccessFields):
    usable_password: Any = None


class UserForm(UserChangeForm, AccessFields):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["workspaces"] = list(Workspace.objects.filter(memberships__user=self.instance))

    def clean(self) -> None:
        super().clean()
        staying = self.cleaned_data.get("workspaces", []) if self.cleaned_data.get("is_active") else []
        for membership in self.instance.memberships.exclude(workspace__in=staying):
            if members.is_last_owner(membership):
                self.add_error(None, members.last_owner(membership))


@admin.register(User, site=site)
class UserAdmin(InstallationAdmin, DjangoUserAdmin[User]):
    about = "People who can sign in here. Members have a role in their workspaces. Administrators run the installation."
    when_deleted = "API keys that they made are deleted too."
    form, add_form, change_password_form = UserForm, NewUserForm, AdminPasswordChangeForm
    add_form_template = None
    add_fieldsets: Any = [
        (None, {"fields": ["username", "password1", "password2", "workspaces", "role", "is_superuser"]})
    ]
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "workspaces", "role", "is_active", "is_superuser"]})
    ]
    list_display = ["username", "email", "kind", "member_of", "last_login"]
    list_filter = ["is_active"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        memberships = Prefetch("memberships", Membership.objects.select_related("workspace"))
        return super().get_queryset(request).prefetch_related(memberships)

    def kind(self, user: User) -> str:
        return "Cannot sign in" if not user.is_active else "Administrator" if user.is_superuser else "Member"

    def member_of(self, user: User) -> str:
        return ", ".join(f"{each.workspace} ({each.role})" for each in user.memberships.all())

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "is_superuser":
            kwargs |= {"label": "Administrator", "help_text": "Manages users, and is an owner of every workspace."}
        elif db_field.name == "is_active":
            kwargs |= {"help_text": "Switching it off keeps the account, and deletes the API keys that they made."}
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        form = super().get_form(request, obj, **kwargs)
        if obj == request.user:  # Nobody locks themselves out, so an administrator always remains.
            form.base_fields["is_active"].disabled = form.base_fields["is_superuser"].disabled = True
        return form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"workspaces": [workspace_of(request)]}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = True
        obj.save()
        for membership in obj.memberships.exclude(workspace__in=form.cleaned_data["workspaces"]):
            members.remove(caller_of(request), membership)
        for workspace in form.cleaned_data["workspaces"]:
            obj.memberships.get_or_create(workspace=workspace, defaults={"role": form.cleaned_data["role"] or "viewer"})
        grants.cut_back(caller_of(request), obj)

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        obj.is_active = False
        grants.cut_back(caller_of(request), obj)
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            self.delete_model(request, user)

    def obstacles(self, request: HttpRequest, rows: Sequence[User]) -> list[str]:
        if request.user in rows:
            return ["You cannot delete yourself."]
        theirs = Membership.objects.filter(user__in=rows)
        return [members.last_owner(each) for each in theirs if members.is_last_owner(each, leaving=rows)]


@admin.register(Workspace, site=site)
class WorkspaceAdmin(InstallationAdmin):
    about = "A workspace holds one team's agents, connections and conversations. Nothing is shared between them."
    when_deleted = "All of its agents, conversations, connections, secrets and API keys are deleted too."
    list_display = ["name", "slug", "member_list", "open"]
    prepopulated_fields = {"slug": ["name"]}
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workspace]:
        return Workspace.objects.annotate(member_count=Count("memberships")).order_by("id")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        if not change:
            obj.memberships.create(user=request.user, role="owner")

    @admin.display(description="Members")
    def member_list(self, workspace: Any) -> str:
        url = reverse("admin:members", query={"workspace": workspace.slug})
        return format_html('<a class="ap-link" href="{}">{}</a>', url, workspace.member_count)

    def open(self, workspace: Workspace) -> str:
        url = reverse("admin:index", query={"workspace": workspace.slug})
        return format_html('<a class="ap-link" href="{}">Open</a>', url)

    def obstacles(self, request: HttpRequest, rows: Sequence[Workspace]) -> list[str]:
        current = workspace_of(request)
        return [f"You are working in “{current}”. Open another workspace first."] if current in rows else []
