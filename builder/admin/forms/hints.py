"""How the admin words and lays out tools and teams. docs/contributing.md lists what a hint can say."""

from typing import Any

from builder.spec.base import Spec
from builder.spec.budgets import Budget
from builder.spec.flow import FlowStep
from builder.spec.http_step import Call
from builder.spec.output import Message, QuickReply
from builder.spec.parser import Word, WordPattern
from builder.spec.properties import Setting
from builder.spec.role import GoalStep, Knowledge, ModelChoice, Role
from builder.spec.team import Member, ModelSettings, Pipeline, Prompt
from builder.spec.tests import Expectation, Said, Test
from builder.spec.tools import Tool
from builder.spec.transports import Http, Mcp, Value

AUTOMATIC = {"blank": "Automatic"}
BINDING = {"suggest": "bindings"}
BOUND = {
    "item": "Bound argument",
    "phrases": ["{name}", "comes from {value}"],
    "keys": {"suggest": "arguments"},
    "additionalProperties": {"type": "string", "title": "Source", **BINDING},
}
HEADERS = {"item": "Header", "phrases": ["{name}", "is {value}"]}
TEXTS = {"item": "Text", "items": {"type": "string", "title": "Text", "widget": "textarea"}}
"""Not one line with commas, since a text may hold one."""

CLASSES: dict[type[Spec], dict[str, Any]] = {
    ModelChoice: {"sentence": ["{connection}", "with the model {name}"], "usual": []},
    Call: {"usual": ["arguments", "headers", "on_success", "on_failure"]},
    Word: {"usual": []},
    WordPattern: {"usual": []},
    Message: {"usual": ["literal"]},
    QuickReply: {"usual": []},
    Setting: {"usual": ["override"]},
    GoalStep: {"sentence": ["{tool}", "shown as {label}"]},
    Knowledge: {"sentence": ["Search {base}", "for the best {k}", "each being {returns}"]},
    Pipeline: {"sentence": ["Pipeline {name}", "is for {description}", "and runs {members}"]},
    Prompt: {"sentence": ["Prompt {name}", "{text}"]},
    Said: {"sentence": ["The user says {say}"]},
    Test: {"usual": ["expect", "then"]},
    Expectation: {"usual": ["contains", "calls", "judge"]},
    Budget: {"sentence": ["At most {tokens} tokens", "and {dollars} US dollars", "a {per}"]},
    Value: {"widget": "value"},
}

FIELDS: dict[type[Spec], dict[str, dict[str, Any]]] = {
    Role: {
        "prompt": {"mentions": True, "description": "The model's instructions. Type @ to name a tool or a member."},
        "prompt_template": {"mentions": True},
        "knowledge": {"description": "The collections of documents that it searches to answer."},
        "steps": {"title": "Steps of the goal"},
        "fallbacks": {"item": "Fallback model"},
        "handoffs": {"options": "handoffs", "description": "Where it may send the conversation."},
    },
    Member: {"starter_prompt": {"mentions": True}, "example_conversation": {"mentions": True}},
    Prompt: {"text": {"mentions": True}},
    FlowStep: {"flow": {"description": "An administrator installs flows, with AGENTPLATFORM_PLUGINS."}},
    ModelSettings: {"start": {"options": "starters"}},
    GoalStep: {"tool": {"options": "role_tools"}},
    Pipeline: {
        "members": {
            "item": "Member",
            "joiner": "then",
            "items": {"type": "string", "title": "Member", "widget": "select", "options": "internal_members"},
        }
    },
    Tool: {
        "parameters": {"widget": "arguments", "description": "What the model fills in, such as an order number."},
        "bind": BOUND | {"description": "Filled in by the server and hidden from the model, such as who the user is."},
        "read_only": AUTOMATIC | {"description": "It changes nothing. Automatic: yes for a GET request and a mock."},
        "idempotent": AUTOMATIC,
        "approval": AUTOMATIC
        | {
            "description": "Who must agree before it runs. Staff do so in the inbox. "
            "Automatic: nobody if it only reads; else the user, or staff on a public agent."
        },
        "approval_if": {"widget": "thresholds", "description": "Any of these holds. With none, it always needs it."},
    },
    Value: {"bind": BINDING, "argument": {"suggest": "arguments"}},
    Http: {
        "method": {"description": "GET looks something up. POST and the others change something."},
        "headers": HEADERS,
        "query": HEADERS | {"item": "Query parameter"},
        "body_argument": {"suggest": "arguments", "description": "Empty: the body holds all remaining arguments."},
    },
    Call: {
        "arguments": {"item": "Argument", "keys": {"defines": "arguments"}},
        "bind": BOUND,
        "read_only": AUTOMATIC,
    },
    Expectation: {
        "contains": TEXTS,
        "not_contains": TEXTS,
        "properties": {"item": "Property", "phrases": ["{name}", "is {value}"]},
    },
    Test: {"mocks": {"item": "Result", "phrases": ["The tool {name}", "gives {value}"]}},
    Mcp: {"headers": HEADERS, "server": {"options": "local_servers"}},
}


def add_hints(kind: type[Spec], schema: dict[str, Any]) -> dict[str, Any]:
    for base in kind.__mro__:
        schema |= CLASSES.get(base, {})
        for name, hints in FIELDS.get(base, {}).items():
            schema["properties"][name] = schema["properties"][name] | hints
    return schema
