from collections import UserDict
from typing import Any

LONGEST_NAME = 200


class Memory(UserDict[str, Any]):
    """What a flow knows of one tenant from run to run."""

    def __setitem__(self, name: str, value: Any) -> None:
        if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
            raise ValueError(f"A name in memory must be text of 1 to {LONGEST_NAME} printable characters.")
        super().__setitem__(name, value)


IN_PROCESS: dict[tuple[type, str], Memory] = {}


def memory_of(flow: type, tenant_id: str) -> Memory:
    """For a flow outside the server. It lasts as long as the process, or with no tenant, as the object."""
    return IN_PROCESS.setdefault((flow, tenant_id), Memory()) if tenant_id else Memory()
