"""Where uploads wait to be read: in the database, or in the bucket of AGENTPLATFORM_STORAGE_URL."""

import os
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def configured() -> dict[str, Any]:
    if not (url := os.environ.get("AGENTPLATFORM_STORAGE_URL")):
        return {"BACKEND": "runtime.knowledge.storage.DatabaseStorage"}
    if (parts := urlsplit(url)).scheme != "s3" or not parts.netloc:
        raise ImproperlyConfigured("AGENTPLATFORM_STORAGE_URL must look like s3://bucket/folder.")
    if not find_spec("storages"):
        raise ImproperlyConfigured("AGENTPLATFORM_STORAGE_URL needs the extra `s3`. In the clone: pip install '.[s3]'")
    options = {"bucket_name": parts.netloc, "location": parts.path.strip("/"), "max_memory_size": 1_000_000}
    return {"BACKEND": "agentplatform.bucket.BucketStorage", "OPTIONS": options}
