"""A strict loopback server for each provider, in its own wire format. All take the scripted model's directives."""

import pytest

from tests.providers.vendors.anthropic import Anthropic
from tests.providers.vendors.google import Gemini, Vertex
from tests.providers.vendors.ollama import Ollama
from tests.providers.vendors.openai import Azure, Compatible, HuggingFace, OpenAI
from tests.providers.vendors.responses import Responses

VENDORS = {
    "openai-compatible": Compatible,
    "openai": OpenAI,
    "openai (Responses API)": Responses,
    "azure-openai": Azure,
    "huggingface": HuggingFace,
    "gemini": Gemini,
    "gemini-vertex": Vertex,
    "anthropic": Anthropic,
    "ollama": Ollama,
}


def only(*kinds):
    return pytest.mark.parametrize("kind", kinds)


def with_error(name):
    """The vendors that have this error."""
    return only(*(kind for kind in VENDORS.values() if name in kind.ERRORS))


def call(expression):
    return f'[[call calculator {{"expression": "{expression}"}}]]'
