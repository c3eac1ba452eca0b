"""What the builder must know of the runtime. `runtime` fills these tables at start-up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProviderInfo:
    name: str
    label: str
    path: str
    """Where its class lives, as `module:name`. It is imported on first use."""
    default_url: str = ""
    """Empty if each connection must give its own address."""
    needs_key: bool = True
    suggested_models: tuple[str, ...] = ()
    """Offered when the provider's own list cannot be read."""
    seller: str = ""
    """Its id in genai-prices. Empty: the address says who the seller is."""
    free: bool = False


@dataclass(frozen=True)
class ToolInfo:
    name: str
    label: str
    summary: str
    path: str
    """Where its LangChain tool lives, as `module:name`. It is imported on first use."""


PROVIDERS: dict[str, ProviderInfo] = {}
TOOLS: dict[str, ToolInfo] = {}
