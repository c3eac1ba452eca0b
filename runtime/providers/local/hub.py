"""Gets a model from Hugging Face into its usual cache: data only, and without the host's token."""

import io
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub.errors import DryRunError, RepositoryNotFoundError
from tqdm import tqdm

from builder.registry import HUB_ID
from runtime.engine.records import Stage
from runtime.providers.failures import ModelFailure
from runtime.providers.local.downloads import snapshot_download
from runtime.providers.local.work import Work

DATA = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
IN_FOLDERS_OR_DUPLICATE = ["*/*", "consolidated*"]


class Unseen(tqdm):  # type: ignore[misc]
    """A progress bar that stays out of the server's log."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"file": io.StringIO()})


def fetch(name: str, work: Work) -> Path:
    """The model's folder. Once it is complete, the hub is not asked again."""
    if folder := cached(name):
        return folder
    try:
        work.tell(Stage("download", f"Downloading {name}", "running"))
        folder = Path(snapshot(name, tqdm_class=progress_bar(name, checked_size(name), work)))
    except ModelFailure:
        work.tell(Stage("download", f"Downloading {name}", "failed"))
        raise
    work.tell(Stage("download", f"Downloaded {name}", "done"))
    return folder


def check(name: str) -> None:
    """Raises `ModelFailure` if the model is neither here nor to be had."""
    if not cached(name):
        checked_size(name)


def cached(name: str) -> Path | None:
    if not re.fullmatch(HUB_ID, name):
        cause = "that is no id on Hugging Face, like Qwen/Qwen3-1.7B. Only an administrator can name a folder"
        raise ModelFailure(cause)
    with suppress(ModelFailure):
        if any((folder := Path(snapshot(name, local_files_only=True))).glob("*.safetensors")):
            return folder
    return None


def snapshot(name: str, **options: Any) -> Any:
    try:
        return snapshot_download(
            name, allow_patterns=DATA, ignore_patterns=IN_FOLDERS_OR_DUPLICATE, token=False, **options
        )
    except (OSError, ValueError, DryRunError, httpx2.HTTPError) as error:
        if any(isinstance(each, RepositoryNotFoundError) for each in (error, error.__cause__)):
            raise ModelFailure(f"Hugging Face has no model {name}, or gives it only to those who sign in") from error
        raise ModelFailure(f"it could not be downloaded: {error.__cause__ or error}", "model_unreachable") from error


def checked_size(name: str) -> int:
    """The bytes still to fetch."""
    files = snapshot(name, dry_run=True, tqdm_class=Unseen)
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
