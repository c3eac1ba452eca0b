"""Who is told of which events, and how the deliveries went."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html_join
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from builder.admin import display
from builder.admin.base import ScopedAdmin
from builder.admin.current import caller_of
from builder.admin.forms.base import PreparingForm
from builder.admin.keyed import WithoutTransaction, report_test
from builder.admin.site import site
from builder.caller import OWNERS_ONLY
from runtime.models import Notice, Recipient
from runtime.notices import Event
lazy from runtime.notices import sending

PER_PAGE = 20


class RecipientForm(PreparingForm):
    events = forms.MultipleChoiceField(
        label="Tell them when",
        choices=Event.choices,
        initial=[event for event in Event.values if event != Event.CONVERSATION_ENDED],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        error_messages={"required": "Choose at least one."},
    )

    class Meta:
        model = Recipient
        fields = ["address", "events"]


@admin.register(Recipient, site=site)
class RecipientAdmin(ScopedAdmin, WithoutTransaction):
    needs = OWNERS_ONLY
    about = "Who is told, by email or by a signed webhook, when an agent needs a person."
    when_empty = "Add your team's email address, so that nobody has to watch the inbox."
    when_deleted = "Notices that still wait for it are not sent."
    form = RecipientForm
    change_form_template = "admin/runtime/recipient.html"
    list_display = ["recipient", "told_when", "deliveries"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Recipient]:
        undelivered = Count("notices", filter=Q(notices__error__gt=""))
        counted: QuerySet[Recipient] = super().get_queryset(request).annotate(undelivered=undelivered)
        return counted.order_by("id")

    def get_urls(self) -> list[Any]:
        own = [self.row_path("secret", self.new_secret, "POST"), self.row_path("retry", self.retry, "POST")]
        return [*own, *super().get_urls()]

    def recipient(self, recipient: Recipient) -> str:
        return str(recipient)

    def told_when(self, recipient: Recipient) -> str:
        return format_html_join("", "<p>{}</p>", ([Event(event).label] for event in recipient.events))

    def deliveries(self, recipient: Any) -> str:
        count = recipient.undelivered
        return display.badge(f"{count:,} not delivered", "danger") if count else display.badge("No failures")

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        if not row:
            return {}
        notices = Paginator(row.notices.order_by("-status", "-created_at"), PER_PAGE).get_page(request.GET.get("page"))
        return {"notices": notices, "failed": row.notices.filter(status=Notice.Status.FAILED).count()}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = obj.store(caller_of(request))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return self.after_save(request, obj) or super().response_add(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        return self.after_save(request, obj) or super().response_change(request, obj)

    def after_save(self, request: HttpRequest, recipient: Any) -> HttpResponse | None:
        """Send the test if one was asked for, and show the secret if one was made."""
        if is_test := "_test" in request.POST:
            report_test(request, sending.test(recipient))
        if recipient.secret:
            return self.show_secret(request, recipient, recipient.secret)
        return redirect(display.url_of(recipient)) if is_test else None

    def show_secret(self, request: HttpRequest, recipient: Recipient, secret: str) -> HttpResponse:
        return self.page(request, "admin/runtime/signing_secret.html", recipient, secret=secret)

    def new_secret(self, request: HttpRequest, recipient: Recipient) -> HttpResponse:
        return self.show_secret(request, recipient, recipient.new_secret())

    def retry(self, request: HttpRequest, recipient: Recipient) -> HttpResponse:
        count = Notice.send_again(recipient.notices.all())
        messages.success(request, f"{count:,} will be sent again.")
        return redirect(display.url_of(recipient))
