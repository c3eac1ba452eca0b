import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandParser
from django.core.validators import validate_slug

from agentplatform import home, installation
from builder import audit
from builder.caller import Caller
from builder.errors import NotFound, PlatformError
from builder.models import Agent, Workspace
from builder.spec.base import suggestion


class PlatformCommand(BaseCommand):
    """Sets the home up, then calls `run`. A `PlatformError` ends the command with its message."""

    is_watched = True
    """Whether the audit log records what changes during the command as the doing of whoever typed it."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def run_watched(self, **options: Any) -> None:
        with audit.watching(Caller.terminal(0)) as watch:
            self.run(**options)
        watch.finish("", f"agentplatform {self.__module__.rpartition('.')[2]}")

    def prepare(self) -> None:
        installation.prepare()

    def needs_home_alone(self) -> bool:
        return False

    def handle(self, *arguments: Any, **options: Any) -> None:
        try:
            with home.in_use(settings.HOME, alone=self.needs_home_alone()):
                self.prepare()
                self.run_watched(**options) if self.is_watched else self.run(**options)
        except PlatformError as error:
            sys.exit(f"Error: {error.message}")
        except BrokenPipeError:  # As after `| head`. An orderly exit would flush, and fail again.
            os._exit(141)
        except KeyboardInterrupt:
            sys.exit(130)


def add_workspace_option(parser: ArgumentParser | CommandParser) -> None:
    parser.add_argument("--workspace", default=Workspace.DEFAULT, metavar="SLUG", help="default: %(default)s")


def operator_in(slug: str, *, create: bool) -> Caller:
    """The person at the terminal, acting in that workspace."""
    if not (workspace := Workspace.objects.filter(slug=slug).first()):
        if not create:
            raise PlatformError(f'There is no workspace "{slug}".')
        try:
            validate_slug(slug)
        except ValidationError:
            raise PlatformError("A workspace's slug may hold only letters, digits, - and _.") from None
        workspace, _ = Workspace.objects.get_or_create(slug=slug, defaults={"name": slug})
    return Caller.terminal(workspace.pk)


def agent_of(caller: Caller, slug: str) -> Agent:
    agents = Agent.objects.filter(workspace_id=caller.workspace_id, staged_by=None)
    if not (agent := agents.filter(slug=slug).first()):
        raise NotFound(f'There is no agent "{slug}". {suggestion(slug, agents.values_list("slug", flat=True))}')
    return agent
