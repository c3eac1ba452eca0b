"""Starts `agentplatform ARGUMENTS` for each line of input, and prints its process id.

Each is a fork of this process, which has only imported the code. That saves seconds on each of a hundred starts.
"""

import importlib
import os
import sys

from agentplatform import cli

MODULES = ["agentplatform.asgi", "agentplatform.urls", "agentplatform.management.commands.serve"]
LOADED_ON_FIRST_USE = ["runtime.engine.steps.llm", "runtime.providers.chat_completions", "runtime.tools.http"]

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentplatform.settings"  # Not those of a test that runs the drill.
    for module in MODULES + LOADED_ON_FIRST_USE:
        importlib.import_module(module)
    for _ in sys.stdin:
        if not (child := os.fork()):
            os.setsid()
            print(os.getpid(), flush=True)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(cli.main())
        os.waitpid(child, 0)
