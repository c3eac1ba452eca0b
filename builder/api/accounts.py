"""Members, invitations and API keys. All of it is for owners."""

from typing import Any

from rest_framework import mixins, serializers

from builder.accounts import invitations, keys, members
from builder.api.base import AgentField, EditableViewSet, ScopedViewSet, Strict
from builder.caller import OWNERS_ONLY, ROLES
from builder.models import ApiKey, Invitation, Membership


class MemberSerializer(Strict, serializers.ModelSerializer[Membership]):
    user = serializers.CharField(source="user.username", read_only=True)
    last_sign_in = serializers.DateTimeField(source="user.last_login", read_only=True, allow_null=True)
    has_second_factor = serializers.BooleanField(read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "user", "role", "last_sign_in", "has_second_factor"]

    def update(self, instance: Membership, validated_data: Any) -> Membership:
        members.change_role(self.caller, instance, validated_data.get("role", instance.role))
        return instance


class MemberViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, ScopedViewSet):
    """The people in the workspace. They join by invitation. 409 if a change would leave it without an owner."""

    needs = OWNERS_ONLY
    queryset = Membership.objects.all()
    serializer_class = MemberSerializer

    def get_queryset(self) -> Any:
        return members.of(self.caller.workspace_id)

    def perform_destroy(self, instance: Membership) -> None:
        members.remove(self.caller, instance)


class GrantSerializer(Strict, serializers.ModelSerializer[Any]):
    created_by = serializers.CharField(read_only=True, allow_null=True, help_text="Null for the command line.")
    issued: str | None = None

    def get_secret(self, row: Any) -> str | None:
        return self.issued


def shown_once() -> serializers.SerializerMethodField:
    return serializers.SerializerMethodField("get_secret", help_text="Only in the answer that creates it.")


class InvitationSerializer(GrantSerializer):
    link = shown_once()

    class Meta:
        model = Invitation
        fields = ["id", "name", "role", "link", "expires_at", "created_by", "created_at"]

    def create(self, validated_data: Any) -> Invitation:
        invitation = Invitation(**validated_data)
        self.issued = invitations.create(self.caller, invitation)
        return invitation


class InvitationViewSet(mixins.CreateModelMixin, mixins.DestroyModelMixin, ScopedViewSet):
    """Links that make whoever opens them a member, once. Deleting one withdraws it."""

    needs = OWNERS_ONLY
    queryset = Invitation.objects.all()
    serializer_class = InvitationSerializer

    def get_queryset(self) -> Any:
        return invitations.valid().filter(workspace_id=self.caller.workspace_id).select_related("created_by")


class ApiKeySerializer(GrantSerializer):
    role = serializers.ChoiceField(ROLES, required=False, help_text="Default: builder, or chat if `agent` is set.")
    agent = AgentField(required=False, allow_null=True, help_text="If set, the key can only chat with this agent.")
    key = shown_once()

    class Meta:
        model = ApiKey
        fields = [
            "id", "name", "role", "agent", "prefix", "key", "expires_at", "requests_per_minute", "last_used_at",
            "created_by", "created_at",
        ]  # fmt: skip

    def create(self, validated_data: Any) -> ApiKey:
        key = ApiKey(**{"role": "chat" if validated_data.get("agent") else "builder"} | validated_data)
        keys.prepare(self.caller, key)
        self.issued = key.issue()
        return key

    def update(self, instance: ApiKey, validated_data: Any) -> ApiKey:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        keys.prepare(self.caller, instance)
        instance.save(update_fields=keys.EDITABLE)
        return instance


class ApiKeyViewSet(EditableViewSet):
    """Keys for this API. Each is shown once, and keeps its role and agent. Deleting it revokes it at once."""

    needs = OWNERS_ONLY
    queryset = ApiKey.objects.select_related("agent", "created_by")
    serializer_class = ApiKeySerializer
