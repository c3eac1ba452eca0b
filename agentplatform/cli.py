"""The `agentplatform` command. It loads Django only once it knows that there is something to run."""

import gc
import os
import sys
lazy import difflib
lazy from importlib import metadata

lazy import django
lazy from django.core import management
lazy from django.core.exceptions import ImproperlyConfigured

COMMANDS = {
    "serve": "Start the web server, the worker and the scheduler.",
    "connection": "Store a connection to a model provider.",
    "secret": "Store a secret for tools.",
    "key": "Create, list or revoke API keys.",
    "user": "Invite somebody, or reset a lost password or second factor.",
    "apply": "Create or update an agent from an agent file, and deploy it.",
    "diff": "Check an agent file, and show what applying it would change.",
    "export": "Print an agent's file.",
    "evaluate": "Run an agent's tests.",
    "promote": "Deploy the version that is live in test to production.",
    "rollback": "Make an agent's previous version live again.",
    "chat": "Talk to an agent in the terminal.",
    "knowledge": "Add documents to a knowledge base, or search it.",
    "examples": "Deploy the example agents.",
    "pgvector": "Index large knowledge bases in PostgreSQL.",
    "backup": "Write the whole installation to a file.",
    "restore": "Read a backup into an empty home.",
    "rotate-key": "Encrypt every stored secret with a new key.",
}


def usage() -> str:
    commands = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    return f"usage: agentplatform COMMAND [--help]\n\n{commands}\n\nDjango's own commands work too: agentplatform help"


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("-h", "--help", "--version"):
        print(metadata.version("agentplatform") if command == "--version" else usage())
        return

    os.environ["DJANGO_SETTINGS_MODULE"] = "agentplatform.settings"
    gc.disable()  # What is loaded here stays. Looking through it, now and at exit, would take a fifth of a command.
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    gc.freeze()
    gc.enable()
    if command != "help" and command not in management.get_commands():
        hint = "".join(f' Did you mean "{name}"?' for name in difflib.get_close_matches(command, COMMANDS, 1))
        sys.exit(f'Error: there is no command "{command}".{hint}\n\n{usage()}')
    management.execute_from_command_line(["agentplatform", *sys.argv[1:]])
