import json
import os
import signal

import psutil

from tests.knowledge import samples
from tests.support.clients import Api
from tests.support.servers import eventually


def test_the_commands_work_with_no_server(command, tmp_path, site):
    (folder := tmp_path / "docs").mkdir()
    (folder / "rates.docx").write_bytes(samples.word())
    (folder / "scan.pdf").write_bytes(samples.pdf(""))
    (file := tmp_path / "hours.txt").write_text("We open at nine.")
    added = command("knowledge", "add", "handbook", folder, file, site.page("/", "Hello"), fails=True)
    assert added.out == '"handbook": 3 indexed, 1 failed.\n'
    assert added.error.startswith("Error: scan.pdf: The PDF has no text.")
    assert command("knowledge", "add", "handbook", file).out == '"handbook": 1 unchanged.\n'
    (hit,) = json.loads(command("knowledge", "search", "handbook", "open", "--k", "1", "--json").out)
    assert hit | {"score": 0} == {"title": "hours.txt", "content": "We open at nine.", "score": 0}
    assert "no file or folder" in command("knowledge", "add", "new", "missing.txt", fails=True).error
    assert 'no knowledge base "new"' in command("knowledge", "search", "new", "open", fails=True).error


def test_the_worker_indexes_and_deploys_meanwhile(installation):
    key = installation.run("key", "create").stdout.strip()
    installation.serve()

    def indexers():
        family = psutil.Process(installation.process.pid).children(recursive=True)
        return [each for each in family if each.status() != "zombie" and "--indexer" in each.cmdline()]

    with Api(installation.url, key) as api:
        api.post("/knowledge-bases/", json={"name": "handbook"})
        assert not indexers()
        api.post("/knowledge-bases/handbook/documents/", json={"title": "Hours", "text": "We open at nine."})
        stuck = eventually(indexers)[0].pid
        os.kill(stuck, signal.SIGSTOP)
        job = api.post("/apply/", json={"name": "Support"})
        assert job.status_code == 200 and api.get("/knowledge-bases/handbook/documents/?status=queued").json()["count"]
        os.kill(stuck, signal.SIGKILL)
        eventually(lambda: api.post("/knowledge-bases/handbook/search/", json={"query": "open"}).json()["results"], 90)
