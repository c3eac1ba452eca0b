"""Hugging Face's download, for chat and embedding models."""

from huggingface_hub import constants, snapshot_download

__all__ = ["snapshot_download"]

# A huge value is how people ask for no timeout. Past 24 days the HTTP client overflows, and every download fails.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
