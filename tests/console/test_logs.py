import json
import signal

from tests.support.clients import Api
from tests.support.servers import Installation, eventually

PLUGIN = '''
import logging
from agentplatform.tools import tool

@tool(read_only=True)
def noisy() -> str:
    """Logs on a thread of its own."""
    logging.getLogger("noisy").warning("two\\nlines", exc_info=ValueError("boom"))
    return "ok"
'''


def test_json_logs_name_the_turn_on_each_of_its_lines_and_the_worker_indexes_it(tmp_path, model, monkeypatch):
    (tmp_path / "noisy.py").write_text(PLUGIN)
    variables = {
        "AGENTPLATFORM_LOG_FORMAT": "JSON",
        "AGENTPLATFORM_LOG_LEVEL": "info",
        "AGENTPLATFORM_PLUGINS": "noisy",
    }
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    installation = Installation(tmp_path / "home", **variables)
    where = ["--provider=openai-compatible", f"--base-url={model.url}", "--model=scripted"]
    installation.run("connection", "set", "main", *where, stdin=model.KEY)
    key = installation.run("key", "create").stdout.strip()
    installation.serve()
    try:
        with Api(installation.url, key) as api:
            api.post("/apply/", json={"name": "Support", "tools": ["noisy"]}).raise_for_status()
            chat = api.start("support")
            chat.say("[[call noisy {}]]")
            chat.send("private words [[status 400]]")
            api.post(f"{chat.path}/end/").raise_for_status()
            caught_up = 'unindexed_conversations{workspace="default"} 0'
            eventually(lambda: caught_up in api.get(f"{installation.url}/metrics").text)
    finally:
        installation.stop(signal.SIGKILL)
    log = installation.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert [(each["turn"].removeprefix(chat.id), each["level"], each.get("status")) for each in lines] == [
        ("/0", "INFO", "completed"),
        ("/1", "WARNING", None),
        ("/1", "INFO", "completed"),
        ("/2", "WARNING", None),
        ("/2", "INFO", "failed"),
    ]
    assert "boom" in lines[1]["traceback"] and lines[1]["time"].endswith("+00:00")
    assert "private words" not in log and model.KEY not in log
