"""The wizard is an agent like any other, deployed in every workspace from wizard.yaml."""

import hashlib
from functools import cache
from pathlib import Path

from django.db import transaction

from builder.models import Agent, Environment, Setting, Version, Workspace
from builder.spec import files
from builder.spec.agent import WIZARD, ShippedSpec

DEFINITION = Path(__file__).with_name("wizard.yaml")


@cache
def wizard() -> ShippedSpec:
    return ShippedSpec.parse(files.read(DEFINITION.read_bytes()))


@transaction.atomic
def install(workspace: Workspace) -> None:
    agent, _ = Agent.objects.get_or_create(
        workspace=workspace, slug=WIZARD, defaults={"name": wizard().name, "shipped": True}
    )
    Version.of(agent, wizard(), "agentplatform").serve(Environment.PRODUCTION)


def update_everywhere() -> None:
    """After an upgrade that changed the definition."""
    digest = hashlib.sha256(DEFINITION.read_bytes()).hexdigest()
    if Setting.read("wizard_digest") != digest:
        for workspace in Workspace.objects.all():
            install(workspace)
        Setting.write("wizard_digest", digest)
