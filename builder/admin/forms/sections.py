"""The part of a form that edits one spec object."""

import copy
import re
from collections.abc import Collection, Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

from builder.admin.forms.base import ScopedForm, as_sentence
from builder.admin.forms.fields import field_for
from builder.admin.forms.options import Options
from builder.admin.forms.schemas import Path, Schema, place_of, resolve, schema_of
from builder.admin.forms.widgets import Editor
from builder.errors import Invalid, Problem
from builder.spec.base import Spec


class Setting(NamedTuple):
    path: tuple[str, ...]
    schema: Schema


@cache
def settings_of(kind: type[Spec], opened: str = "") -> dict[str, Setting]:
    """By the name of their form field. An object that is always there is flattened: `model.name` is `model_name`.

    So is the optional one called `opened`.
    """
    root = schema_of(kind)

    def walk(schema: Schema, path: tuple[str, ...]) -> Iterator[Setting]:
        for name, each in schema["properties"].items():
            each = resolve(each, root)
            if "properties" in each and (name == opened or not each.get("nullable")):
                yield from walk(each, (*path, name))
            elif "const" not in each:
                yield Setting((*path, name), each)

    return {"_".join(setting.path): setting for setting in walk(root, ())}


def holder_of(data: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    return reduce(lambda outer, key: outer.setdefault(key, {}), path[:-1], data)


class Section[S: Spec]:
    def __init__(
        self,
        form: ScopedForm,
        kind: type[S],
        data: dict[str, Any],
        shown: Collection[str],
        options: Options | None = None,
        opened: str = "",
    ) -> None:
        """Add fields to `form` that start from the stored `data`. That need not be valid, so it can be repaired.

        Only the settings that the page shows get a field, since one that is not posted would count as emptied.
        """
        options = options or Options(form.instance.workspace_id)
        self.form, self.kind, self.data = form, kind, copy.deepcopy(data)
        self.settings = {name: each for name, each in settings_of(kind, opened).items() if name in shown}
        for name, (path, schema) in self.settings.items():
            value = holder_of(self.data, path).get(path[-1], schema.get("default"))
            form.fields[name] = field_for(schema, schema_of(kind), value, options)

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
            if name in reported or (reported and not name):  # It follows from a value that did not arrive.
                continue
            if name and isinstance(editor := self.form.fields[name].widget, Editor):
                outer = self.settings[name].path
                inner, value = path[len(outer) :], holder_of(self.data, outer).get(outer[-1])
                editor.problems.append(Problem(inner, as_sentence(cause)))
                if place := place_of(inner, editor.schema, value, editor.schema):
                    cause = f"{place}: {cause}"
            self.form.add_error(name, as_sentence(cause if name else self.subject(path, cause)))

    def subject(self, path: Path, cause: str) -> str:
        """A cause that has no field to stand under says what it is about."""
        root = schema_of(self.kind)
        if place := place_of(path, root, self.data, root):
            return f"{place}: {cause}"
        return (
            f"This {root['title'].lower()} {cause}"
            if re.match(r"(has|needs|uses|takes|cannot|starts|hands) ", cause)
            else cause
        )
