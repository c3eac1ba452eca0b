"""Gets a model from Hugging Face into its usual cache: data only, and without the host's token."""

import io
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import snapshot_download
from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError, RepositoryNotFoundError
from tqdm import tqdm

from builder.registry import HUB_ID
from runtime.engine.records import Stage
from runtime.providers.failures import ModelFailure
from runtime.providers.local.work import Work

DATA = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
IN_FOLDERS_OR_DUPLICATE = ["*/*", "consolidated*"]


class Unseen(tqdm):  # type: ignore[type-arg]
    """A progress bar that stays out of the server's log."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"file": io.StringIO()})


def fetch(name: str, work: Work) -> Path:
    """The model's folder. Once it is complete, the hub is not asked again."""
    if not re.fullmatch(HUB_ID, name):
        cause = "that is no id on Hugging Face, like Qwen/Qwen3-1.7B. Only the operator can give a connection a folder"
        raise ModelFailure(cause)
    snapshot: Any = partial(
        snapshot_download, name, allow_patterns=DATA, ignore_patterns=IN_FOLDERS_OR_DUPLICATE, token=False
    )
    with suppress(LocalEntryNotFoundError):
        if any((folder := Path(snapshot(local_files_only=True))).glob("*.safetensors")):
            return folder
    try:
        work.tell(Stage("download", f"Downloading {name}", "running"))
        size = checked_size(snapshot(dry_run=True, tqdm_class=Unseen))
        folder = Path(snapshot(tqdm_class=progress_bar(name, size, work)))
    except (OSError, ValueError, DryRunError, httpx2.HTTPError) as error:
        work.tell(Stage("download", f"Downloading {name}", "failed"))
        if isinstance(cause_of := error.__cause__ or error, RepositoryNotFoundError):
            raise ModelFailure("Hugging Face has no such model, or gives it only to those who sign in") from error
        raise ModelFailure(f"it could not be downloaded: {cause_of}", "model_unreachable") from error
    work.tell(Stage("download", f"Downloaded {name}", "done"))
    return folder


def checked_size(files: list[Any]) -> int:
    """The bytes still to fetch."""
    weights = sum(each.file_size for each in files if each.filename.endswith(".safetensors"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if not weights:
        raise ModelFailure("it has no weights in the safetensors format, and other formats can hold code")
    if weights > memory * 0.8:
        raise ModelFailure(f"its {weights / 1e9:.0f} GB do not fit into this server's {memory / 1e9:.0f} GB of memory")
    return sum(each.file_size for each in files if each.will_download)


def progress_bar(name: str, size: int, work: Work) -> type[Unseen]:
    """The library counts files, bytes received and bytes written, each on a bar of its own."""
    shown = -1

    class Bar(Unseen):
        def update(self, n: float | None = 1) -> None:
            nonlocal shown
            self.n += n or 0
            work.check()
            if self.unit == "B" and (percent := min(int(100 * self.n / (size or 1)), 100)) > shown:
                shown = percent
                work.tell(Stage("download", f"Downloading {name}: {percent}% of {size / 1e6:,.0f} MB", "running"))

    return Bar
