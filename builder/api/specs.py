"""Serializers for rows whose settings a spec class defines and validates."""

from typing import Any, ClassVar

from rest_framework import serializers

from builder.api.base import Strict
from builder.spec.base import Spec, snake_case


class SpecSerializer(Strict):
    """Its declared fields describe the row. Every other key goes to the spec, as `validated_data["settings"]`."""

    SPEC: ClassVar[type[Spec]]
    RENAMED: ClassVar[dict[str, str]] = {}
    """Keys of the spec that go by another name here, because the row has the same one."""

    id = serializers.IntegerField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)

    def spec_of(self, instance: Any) -> Spec:
        raise NotImplementedError

    def to_representation(self, instance: Any) -> dict[str, Any]:
        settings = self.spec_of(instance).model_dump(mode="json")
        own = super().to_representation(instance)
        return {"id": instance.pk, **{self.RENAMED.get(key, key): value for key, value in settings.items()}, **own}

    def to_internal_value(self, data: Any) -> Any:
        names = {here: key for key, here in self.RENAMED.items()}
        own = {key: value for key, value in data.items() if self.is_own(key, value)}
        settings = {names.get(snake_case(key), key): value for key, value in data.items() if key not in own}
        return {**super().to_internal_value(own), "settings": settings}

    def is_own(self, key: str, value: Any) -> bool:
        # A row's id is a number, so text there is the spec's id, as an agent file writes it.
        return key in self.fields and not (key in self.RENAMED and isinstance(value, str))


def merged(stored: Any, patch: Any) -> Any:
    """Mappings merge key by key; anything else replaces. The spec reads null as its default."""
    if not isinstance(stored, dict) or not isinstance(patch, dict):
        return patch
    changed = {snake_case(key) for key in patch}
    kept = {key: value for key, value in stored.items() if key not in changed}
    return kept | {key: merged(stored.get(snake_case(key)), value) for key, value in patch.items()}
