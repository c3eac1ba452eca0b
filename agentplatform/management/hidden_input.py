import getpass
import sys

from builder.errors import PlatformError


def read_hidden(prompt: str) -> str:
    """A secret from standard input, so that it stays out of the shell's history and the process list."""
    try:
        return (getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")).strip()
    except EOFError:
        return ""
    except UnicodeDecodeError:
        raise PlatformError("Standard input is not UTF-8 text.") from None
