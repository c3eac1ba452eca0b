"""Somebody who follows a page of the manual, and does what each code block shows."""

import io
import json
import os
import re
import shlex
import sys
from argparse import ArgumentParser
from contextlib import redirect_stdout
from itertools import dropwhile, groupby
from pathlib import Path
from types import ModuleType

from django.core.management import call_command, load_command_class

from builder.spec import files, short_form
from tests.support.clients import Api

NOT_RUNNABLE_BLOCKS = {"text", "html", "nginx", "yaml prometheus"}
"""Output, diagrams and other programs' files. tests/browser/test_widget.py starts nginx with its block."""
NOT_RUNNABLE_PROGRAMS = {
    ".",
    "docker",
    "echo",
    "export",
    "make",
    "openssl",
    "pip",
    "printf",
    "python",
    "python3",
    "umask",
}
ONLY_PARSED = {"serve", "worker", "--serve-trains", "connection", "restore", "rotate-key", "pgvector"}
"""These never end, would leave the scripted model for a real provider, or need another installation."""
SHOP = "https://shop.example"

CURL = ArgumentParser(prog="curl", exit_on_error=False)
CURL.add_argument("url")
CURL.add_argument("-X", dest="method")
CURL.add_argument("-H", dest="headers", action="append", default=[])
CURL.add_argument("--data-binary", "-d", dest="data")
CURL.add_argument("--json")


class Reader:
    def __init__(self, api, shop, monkeypatch):
        self.api, self.shop, self.monkeypatch = api, shop, monkeypatch
        self.slug = None

    def follow(self, kind, text):
        local = text.replace(f"{SHOP}/", f"{self.shop.url}/")
        match kind:
            case "yaml":
                self.apply(local)
            case "python":
                self.run_python(text)
            case "json":
                json.loads(text)
            case "sh":
                for words in commands_in(local):
                    self.type(*map(os.path.expandvars, words))
            case "text" if text.startswith(("Agent: ", "User: ")):
                for dialogue in text.split("(A new conversation)\n"):
                    self.play(dialogue)
            case _:
                assert kind in NOT_RUNNABLE_BLOCKS, f'Nothing checks a block of the kind "{kind}".'

    def apply(self, text):
        agent = short_form.expand(files.read(text.encode()))
        self.slug = agent.slug
        Path(f"{agent.slug}.yaml").write_text(text)
        override = ["--override=The scripted model cannot pass them."] if agent.tests else []
        outcome = json.loads(self.agentplatform("apply", f"{agent.slug}.yaml", "--json", *override))
        assert [each for each in outcome["warnings"] if "mock" not in each] == []

    def run_python(self, text):
        named = re.match(r"# (\w+)\.py\n", text)
        module = ModuleType(named[1] if named else "example")
        self.monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(text, vars(module))
        for name, test in vars(module).items():
            if name.startswith("test_"):
                test()

    def play(self, dialogue):
        chat = self.api.start(self.slug, user="ann")
        turns = [chat.opening, *map(chat.say, re.findall(r"^User: (.*)", dialogue, re.MULTILINE))]
        told = re.findall(r"^Agent: (.*?)\n(?=User: |\Z)", dialogue, re.MULTILINE | re.DOTALL)
        assert [turn["text"] for turn in turns if turn["text"]] == told

    def type(self, program, *arguments):
        match program.rpartition("/")[2]:
            case "agentplatform" if ONLY_PARSED.intersection(arguments):
                command, *rest = arguments
                load_command_class("agentplatform", command).create_parser(program, command).parse_args(rest)
            case "agentplatform":
                self.agentplatform(*arguments)
            case "curl":
                self.curl(CURL.parse_args(arguments))
            case name:
                assert name in NOT_RUNNABLE_PROGRAMS, f'Nothing checks the program "{name}".'

    def agentplatform(self, *arguments):
        assert all(each.startswith(self.shop.url) for each in arguments if "://" in each), f"Use {SHOP}."
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"typed-or-piped\n")))
        with redirect_stdout(io.StringIO()) as printed:
            call_command(*arguments)
        return printed.getvalue()

    def curl(self, options):
        assert options.url.startswith(os.environ["URL"]), "Use $URL."
        headers, body = dict(each.split(": ", 1) for each in options.headers), options.json or options.data
        if body:
            headers.setdefault("Content-Type", f"application/{'json' if options.json else 'x-www-form-urlencoded'}")
            body = Path(body[1:]).read_bytes() if body.startswith("@") else body
        with Api(os.environ["URL"]) as client:
            method = options.method or ("POST" if body else "GET")
            response = client.request(method, options.url, headers=headers, content=body)
        assert response.is_success, response.text


def commands_in(script):
    """The words of each command, also within pipes and `$(…)`, without variables set for it and redirections."""
    for line in script.replace("\\\n", "").splitlines():
        lexer = shlex.shlex(re.sub(r" [<>] \S+", "", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for is_operator, words in groupby(lexer, lambda word: not word.strip("|&;()$")):
            if not is_operator and (words := list(dropwhile(re.compile(r"\w+=").match, words))):
                yield words
