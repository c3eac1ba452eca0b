"""The page for a workspace's budgets."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from builder.admin.current import caller_of
from builder.admin.forms.base import as_sentence
from builder.admin.site import site
from builder.caller import OWNERS_CHANGE
from builder.errors import Invalid
from builder.spec.budgets import Budget, Budgets
from runtime import budgeting

TITLES = {"budget": "For the whole workspace", "user_budget": "For each user"}


class BudgetForm(forms.Form):
    tokens = forms.CharField(required=False, widget=forms.TextInput({"inputmode": "numeric"}))
    dollars = forms.CharField(required=False, label="US dollars", widget=forms.TextInput({"inputmode": "decimal"}))
    per = forms.ChoiceField(choices={"day": "Day", "week": "Week", "month": "Month"})

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        value = super().get_initial_for_field(field, field_name)
        return f"{value:.15g}" if isinstance(value, float) else value

    def clean(self) -> Any:
        """The budget's data, which is empty for none."""
        given = {name: value for name, value in self.cleaned_data.items() if value}
        try:
            return Budget.parse(given).dump() if given.keys() - {"per"} else {}
        except Invalid as error:
            raise forms.ValidationError({str(path[0]): as_sentence(cause) for path, cause in error.problems}) from None


@site.route("budgets/", "budgets", OWNERS_CHANGE)
def budgets(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    stored = budgeting.current(caller.workspace_id).model_dump()
    parts = {name: BudgetForm(request.POST or None, prefix=name, initial=stored[name]) for name in Budgets.model_fields}
    if all(form.is_valid() for form in parts.values()):
        budgeting.change(caller, {name: form.cleaned_data or None for name, form in parts.items()})
        messages.success(request, "The budgets are saved, and hold from the next message on.")
        return redirect("admin:budgets")
    shown = [(TITLES[name], form) for name, form in parts.items()]
    return site.page(
        request, "admin/budgets.html", title="Budgets", forms=shown, usage=budgeting.usage(caller.workspace_id)
    )
