"""S3 as the storage, with failures that name their cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from builder.errors import PlatformError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise PlatformError(f"The file storage cannot be used: {error}", code="unavailable", status=503) from error


class BucketStorage(S3Storage):
    @explained()
    def _save(self, name: str, content: Any) -> Any:
        return super()._save(name, content)  # type: ignore[no-untyped-call]

    @explained()
    def _open(self, name: str, mode: str = "rb") -> Any:
        file = super()._open(name, mode)  # type: ignore[no-untyped-call]
        file.seek(0)  # The download happens at first use.
        return file

    @explained()
    def delete(self, name: str) -> None:
        super().delete(name)  # type: ignore[no-untyped-call]
