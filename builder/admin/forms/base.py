from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.text import capfirst

from builder.admin.current import caller_of, workspace_of
from builder.errors import Invalid, PlatformError


def as_sentence(cause: str) -> str:
    return capfirst(cause) + ("" if cause.endswith((".", "?")) else ".")


class ScopedForm(forms.ModelForm[Any]):
    """A new row belongs to the current workspace. No form has a field that could move one."""

    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.instance.workspace = workspace_of(self.request)

    def blame(self, error: PlatformError) -> None:
        """Show each cause at the field that it names, or else above the form."""
        for path, cause in error.problems if isinstance(error, Invalid) else [((), error.message)]:
            self.add_error(str(path[0]) if path and path[0] in self.fields else None, as_sentence(cause))


class PreparingForm(ScopedForm):
    """For a row that checks itself with `prepare`, as it does for the API."""

    def prepare(self) -> None:
        self.instance.prepare(caller_of(self.request))

    def full_clean(self) -> None:
        super().full_clean()  # Only after this does the row hold what was typed.
        if self.is_bound and not self.errors:
            try:
                self.prepare()
            except PlatformError as error:
                self.blame(error)
