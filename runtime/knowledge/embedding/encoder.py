"""The process that holds local models. It answers each line of JSON with vectors, or with the cause of a failure."""

import json
import logging
import signal
import sys
from functools import lru_cache
from pathlib import Path

from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

from runtime.knowledge.embedding.bert import FILES, Bert
from runtime.providers.local.downloads import snapshot_download


def folder_of(name: str) -> Path:
    """Once Hugging Face's cache has all of a model, the hub is not asked again."""
    if Path(name).is_absolute():
        return Path(name)
    try:
        folder = Path(snapshot_download(name, allow_patterns=FILES, local_files_only=True))
        if all((folder / file).exists() for file in FILES):
            return folder
    except LocalEntryNotFoundError:
        pass
    try:
        return Path(snapshot_download(name, allow_patterns=FILES, token=False))
    except RepositoryNotFoundError:
        raise ValueError("Hugging Face has no such model, or gives it only to those who sign in") from None
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise ValueError(f"it could not be downloaded from Hugging Face ({error.__cause__ or error})") from None


@lru_cache(2)
def loaded(name: str) -> Bert:
    return Bert(folder_of(name))


def main() -> None:
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)  # End without a traceback.
    logging.disable(logging.WARNING)
    disable_progress_bars()
    for line in sys.stdin:
        name, texts = json.loads(line)
        try:
            print(json.dumps([loaded(name).embed(text).tolist() for text in texts]), flush=True)
        except Exception as error:
            print(json.dumps(" ".join(str(error).split())[:500] or repr(error)), flush=True)


if __name__ == "__main__":
    main()
