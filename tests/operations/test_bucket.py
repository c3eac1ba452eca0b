import io

import boto3
import pytest

from agentplatform import storages
from builder.errors import PlatformError
from runtime.knowledge import documents, indexing
from runtime.knowledge.models import Piece
from runtime.knowledge.search import search
from tests.support.knowledge import indexed_base
from tests.support.services import S3, program

pytestmark = pytest.mark.skipif(not program("weed"), reason="needs SeaweedFS, which .ci/install-services installs")


@pytest.fixture
def s3(settings, monkeypatch):
    with S3() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {"default": storages.configured()}
        yield server


def test_uploads_wait_in_the_bucket_and_a_backup_takes_them_along(s3, command, operator, homes, tmp_path):
    def stored():
        return [each["Key"] for each in boto3.client("s3").list_objects_v2(Bucket=S3.BUCKET).get("Contents", [])]

    base = indexed_base(operator, "handbook", {})
    documents.add_upload(operator, base, "Hours", "hours.txt", io.BytesIO(b"We open at nine."))
    assert ([name.rpartition("/")[0] for name in stored()], Piece.objects.count()) == (["files/uploads"], 0)
    command("backup", tmp_path / "backup")
    indexing.finish(base)
    assert (search(operator.workspace_id, "handbook", "open", 1, "chunks")[0].title, stored()) == ("Hours", [])

    homes("new").run("restore", tmp_path / "backup")
    [name] = stored()
    assert boto3.client("s3").get_object(Bucket=S3.BUCKET, Key=name)["Body"].read() == b"We open at nine."

    s3.stop()
    with pytest.raises(PlatformError, match="The file storage cannot be used"):
        documents.add_text(operator, base, "More", "We close at five.")
