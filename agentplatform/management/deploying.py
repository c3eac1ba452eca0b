"""What the commands that deploy share."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.template.defaultfilters import pluralize

from builder import links, releasing
from builder.models import Job
from builder.spec.agent import AgentSpec


def add_terms(parser: CommandParser) -> None:
    parser.add_argument("--note", help="what changed, for the list of versions")
    parser.add_argument("--canary", metavar="PERCENT", help="give it only this share of production's conversations")
    parser.add_argument("--override", metavar="REASON", help="run no tests; the reason goes into the audit log")


def terms_in(options: dict[str, Any]) -> releasing.Terms:
    return releasing.Terms.parse({name: options[name] for name in releasing.Terms.model_fields})


def announce_tests(command: BaseCommand, spec: AgentSpec) -> None:
    """They wait for a model, which can take minutes."""
    if count := len(spec.tests):
        command.stderr.write(f"Running {count} test{pluralize(count)}…", style_func=str)


def announce(command: BaseCommand, job: Job) -> None:
    assert job.agent
    for warning in job.warnings:
        command.stderr.write(f"Warning: {warning}")
    command.stdout.write(releasing.news_of(job))
    command.stdout.write(f"Chat: {links.absolute(links.chat_path(job.agent, job.environment))}")
