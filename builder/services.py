"""The outside services that built-in tools use. `runtime` fills the table at start-up."""

from dataclasses import dataclass, field
from typing import Literal

KeyNeed = Literal["needed", "optional", "none"]


@dataclass(frozen=True)
class ServiceInfo:
    name: str
    label: str
    purpose: str
    default_url: str
    """Empty if the workspace must give its own address."""
    key: KeyNeed
    probe: str
    """Where a function lives, as `module:name`, that takes an `Access`, asks one question and raises if that fails."""


@dataclass(frozen=True)
class Access:
    """All that it takes to call a service."""

    label: str
    url: str
    key: str = field(default="", repr=False)
    private: bool = False
    """Whether the operator allows the address to be a private one."""


SERVICES: dict[str, ServiceInfo] = {}
