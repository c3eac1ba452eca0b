"""What the builder must know of the runtime. `runtime` fills these tables at start-up."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from builder.errors import PlatformError

HUB_ID = r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}"


@dataclass(frozen=True)
class Option:
    """A setting that only one provider's connections have."""

    name: str
    label: str
    default: str
    pattern: str
    meaning: str

    def clean(self, value: object) -> str:
        if not re.fullmatch(self.pattern, text := str(value).strip(), re.ASCII):
            raise PlatformError(f"The {self.label.lower()} must be {self.meaning}.")
        return text


class Trial(NamedTuple):
    """How the test of a connection or a tool service went."""

    works: bool
    message: str
    models: Sequence[str] = ()


@dataclass(frozen=True)
class ProviderInfo:
    name: str
    label: str
    path: str
    """Where its class lives, as `module:name`. It is imported on first use."""
    tester: str
    """Likewise, the function that takes a connection's fields and gives a `Trial`."""
    default_url: str = ""
    own_server: bool = False
    """Whether each user has their own address for it."""
    example_url: str = ""
    in_process: bool = False
    """Whether it runs models inside this server, and so has no address."""
    key: Literal["required", "service_account", "optional", "rare"] = "required"
    """The wizard does not ask for a rare one."""
    options: tuple[Option, ...] = ()
    suggested_models: tuple[str, ...] = ()
    """Offered first, and alone when the provider's own list cannot be read."""
    hints: Mapping[str, str] = field(default_factory=dict)
    """What the wizard adds to its questions, by their names."""
    slow_start: bool = False
    """Whether its first word can take a minute."""
    extra_modules: tuple[str, ...] = ()
    """What the package's extra of the same name installs."""
    seller: str = ""
    """Its id in genai-prices. Empty: the address says who the seller is."""
    free: bool = False

    @property
    def needs_key(self) -> bool:
        return self.key in ("required", "service_account")

    def missing_extra(self) -> str:
        """What to install before it can be used, if anything."""
        if all(map(find_spec, self.extra_modules)):
            return ""
        # By their own names, which works in a clone as well as beside an installed wheel.
        command = shlex.join([sys.executable, "-m", "pip", "install", *self.extra_modules])
        return f"This provider needs the extra agentplatform[{self.name}]. An administrator can run: {command}"


@dataclass(frozen=True)
class ToolInfo:
    name: str
    label: str
    summary: str
    path: str
    """Where its LangChain tool lives, as `module:name`. It is imported on first use. Empty for a plugin's."""
    reads: bool = True
    idempotent: bool = False
    by_name_only: bool = False
    """Whether "all tools" leaves it out."""


PROVIDERS: dict[str, ProviderInfo] = {}
TOOLS: dict[str, ToolInfo] = {}
CHECKS: list[Callable[[int, Any], Iterable[str]]] = []
"""Each takes a workspace's id and an `AgentSpec`, and gives warnings for its deploy."""
PATHS: dict[str, str] = {}
"""The runtime's functions that the builder calls, as `module:name`."""


def built_in_tools() -> list[str]:
    """What "all tools" means. A plugin's tools are only ever given by name."""
    return [tool.name for tool in TOOLS.values() if tool.path and not tool.by_name_only]
