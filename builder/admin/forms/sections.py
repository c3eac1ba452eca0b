"""The part of a form that edits one spec object."""

import copy
from collections.abc import Collection, Iterator
from functools import cache, reduce
from typing import Any, Generic, NamedTuple, TypeVar

from builder.admin.forms.base import ScopedForm, as_sentence
from builder.admin.forms.fields import field_for
from builder.admin.forms.schemas import Schema, place_of, resolve, schema_of
from builder.admin.forms.widgets import Editor
from builder.errors import Invalid, Problem
from builder.spec.base import Spec

S = TypeVar("S", bound=Spec)


class Setting(NamedTuple):
    path: tuple[str, ...]
    schema: Schema


@cache
def settings_of(kind: type[Spec]) -> dict[str, Setting]:
    """By the name of their form field. An object that is always there is flattened: `model.name` is `model_name`."""
    root = schema_of(kind)

    def walk(schema: Schema, path: tuple[str, ...]) -> Iterator[Setting]:
        for name, each in schema["properties"].items():
            each = resolve(each, root)
            if "properties" in each and not each.get("nullable"):
                yield from walk(each, (*path, name))
            elif "const" not in each:
                yield Setting((*path, name), each)

    return {"_".join(setting.path): setting for setting in walk(root, ())}


def holder_of(data: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    return reduce(lambda outer, key: outer.setdefault(key, {}), path[:-1], data)


class Section(Generic[S]):
    def __init__(self, form: ScopedForm, kind: type[S], data: dict[str, Any], only: Collection[str] = ()) -> None:
        """Add fields to `form` that start from the stored `data`. That need not be valid, so it can be repaired."""
        self.form, self.kind, self.data = form, kind, copy.deepcopy(data)
        self.settings = {name: each for name, each in settings_of(kind).items() if not only or name in only}
        for name, (path, schema) in self.settings.items():
            form.initial[name] = value = holder_of(self.data, path).get(path[-1], schema.get("default"))
            form.fields[name] = field_for(schema, schema_of(kind), value, form.instance.workspace_id)

    def parse(self) -> S | None:
        """The stored data with the form's changes. If the spec refuses it, the form gets the errors."""
        for name, (path, _) in self.settings.items():
            if name in self.form.changed_data and name in self.form.cleaned_data:
                holder_of(self.data, path)[path[-1]] = self.form.cleaned_data[name]
        try:
            return self.kind.parse(self.data)
        except Invalid as error:
            self.blame(error)
            return None

    def blame(self, error: Invalid) -> None:
        reported = set(self.form.errors)
        for path, cause in error.problems[: error.SHOWN]:
            name = next((name for name, each in self.settings.items() if path[: len(each.path)] == each.path), None)
            if name in reported:
                continue
            if name and isinstance(editor := self.form.fields[name].widget, Editor):
                outer, schema = self.settings[name]
                inner, value = path[len(outer) :], holder_of(self.data, outer).get(outer[-1])
                editor.problems.append(Problem(inner, as_sentence(cause)))
                if place := place_of(inner, schema, value, schema_of(self.kind)):
                    cause = f"{place}: {cause}"
            self.form.add_error(name, as_sentence(cause))
