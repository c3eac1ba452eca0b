"""The data folder, and the secret key that is generated into it."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


def open_home() -> Path:
    home = Path(os.environ.get("AGENTPLATFORM_HOME") or user_data_path("agentplatform")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "setup.lock").touch()
    except OSError as error:
        raise ImproperlyConfigured(f"The data folder {home} cannot be used: {error.strerror}.") from error
    return home


def secret_key(home: Path) -> str:
    if key := os.environ.get("AGENTPLATFORM_SECRET_KEY"):
        return key
    path = home / "secret.key"
    if not path.exists():
        with FileLock(home / "setup.lock"):
            if not path.exists():
                write_privately(path, secrets.token_urlsafe(48))
    return path.read_text().strip()


def write_privately(path: Path, text: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
