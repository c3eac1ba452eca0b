"""Django's default storage here: files in the database, so that any node can read them with no bucket."""

import tempfile
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage

from runtime.knowledge.models import Piece

PIECE_BYTES = 1_000_000


class DatabaseStorage(Storage):
    """A piece at a time, so that a large file holds up no other writer."""

    def _save(self, name: str, content: File[bytes]) -> str:
        for data in content.chunks(PIECE_BYTES):
            Piece.objects.create(name=name, data=data)
        if not self.exists(name):
            Piece.objects.create(name=name, data=b"")
        return name

    def _open(self, name: str, mode: str = "rb") -> File[Any]:
        if not (pieces := pieces_of(name)):
            raise FileNotFoundError(name)
        file = File(tempfile.SpooledTemporaryFile(PIECE_BYTES), name)  # noqa: SIM115
        for pk in pieces:
            file.writelines(Piece.objects.filter(pk=pk).values_list("data", flat=True))
        file.seek(0)
        return file

    def exists(self, name: str) -> bool:
        return Piece.objects.filter(name=name).exists()

    def delete(self, name: str) -> None:
        for pk in pieces_of(name):
            Piece.objects.filter(pk=pk).delete()


def pieces_of(name: str) -> list[int]:
    return list(Piece.objects.filter(name=name).order_by("id").values_list("pk", flat=True))
