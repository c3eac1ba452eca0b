"""The data folder, and the secret key that is generated into it."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

from builder.errors import Conflict

KEY_FILE = "secret.key"


def open_home() -> Path:
    home = Path(os.environ.get("AGENTPLATFORM_HOME") or user_data_path("agentplatform")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "setup.lock").touch()
    except OSError as error:
        raise ImproperlyConfigured(f"The data folder {home} cannot be used: {error.strerror}.") from error
    return home


@contextmanager
def in_use(home: Path, *, alone: bool) -> Iterator[None]:
    """Every command holds this while it runs. Raises `Conflict` if it needs the home `alone`, and cannot have it."""
    with (home / "use.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        except BlockingIOError:
            raise Conflict(f"The server or another command is using {home}. Stop it first.") from None
        yield


def secret_keys(home: Path) -> list[str]:
    """The key that encrypts and signs, and then those that only read, during a rotation."""
    if key := os.environ.get("AGENTPLATFORM_SECRET_KEY"):
        others = os.environ.get("AGENTPLATFORM_SECRET_KEY_FALLBACKS", "").split(",")
        return [key, *filter(None, map(str.strip, others))]
    path = home / KEY_FILE
    if not path.exists():
        with FileLock(home / "setup.lock"):
            if not path.exists():
                store_keys(home, [new_key()])
    if keys := [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]:
        return keys
    raise ImproperlyConfigured(f"{path} is empty. Put the secret key back into it.")


def new_key() -> str:
    return secrets.token_urlsafe(48)


def store_keys(home: Path, keys: list[str]) -> None:
    write_privately(home / KEY_FILE, "\n".join(keys))


def write_privately(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, also in a power cut, and that its owner alone can read."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete_on_close=False) as draft:
        yield draft
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
