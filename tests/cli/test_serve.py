import json
import os
import signal
import socket

import httpx
import psutil
import pytest

from tests.support.clients import Api
from tests.support.servers import eventually, free_port


def get(url, **options):
    return httpx.get(url, trust_env=False, **options)


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_the_link_signs_in_once_and_ctrl_c_stops_everything(installation):
    installation.serve()
    assert get(installation.sign_in_link).headers["location"] == "/chat/agent-father/"
    assert get(installation.sign_in_link).status_code == 403
    assert "AGENTPLATFORM_URL" in get(f"{installation.url}/healthz", headers={"Host": "other.example"}).text

    (worker,) = psutil.Process(installation.process.pid).children()
    worker.kill()
    eventually(lambda: "Starting another" in installation.log.read_text())
    eventually(lambda: (children := psutil.Process(installation.process.pid).children()) and children != [worker])
    eventually(lambda: get(f"{installation.url}/healthz").status_code == 200)

    (worker,) = psutil.Process(installation.process.pid).children()
    logged = len(installation.log.read_text())
    with socket.create_connection(("127.0.0.1", httpx.URL(installation.url).port)) as unfinished:
        unfinished.sendall(b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        get(f"{installation.url}/healthz")
        installation.stop(signal.SIGINT)
        assert unfinished.recv(12) == b"HTTP/1.1 503"
    assert (installation.process.returncode, has_ended(worker)) == (0, True)
    assert "Traceback" not in (log := installation.log.read_text()) and "ERROR" not in log[logged:]


def test_the_worker_does_not_outlive_a_killed_server(installation):
    installation.serve()
    (worker,) = psutil.Process(installation.process.pid).children()
    os.kill(installation.process.pid, signal.SIGKILL)
    assert eventually(lambda: has_ended(worker))


def test_several_web_processes_serve_one_conversation_under_a_path_prefix(installation):
    port = free_port()
    installation.env["AGENTPLATFORM_URL"] = f"http://127.0.0.1:{port}/agents"
    installation.serve("--workers=2", port=port)
    assert get(installation.sign_in_link).headers["location"] == "/agents/chat/agent-father/"
    with Api(f"{installation.url}/agents", installation.run("key", "create").stdout.strip()) as api:
        api.headers["Connection"] = "close"
        assert api.start("agent-father").say("OpenAI", "Helper", "Hi", "back", "Hello")["ask"]["name"] == "prompt"


def test_a_taken_port_gets_a_plain_message(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = installation.run("serve", "--port", port, check=False)
    assert (done.returncode, f"Port {port} is in use" in done.stderr) == (1, True)


@pytest.mark.parametrize("variable", ["DATABASE_URL", "REDIS_URL", "AGENTPLATFORM_URL"])
def test_a_wrong_setting_is_named(installation, variable):
    installation.env[variable] = "nonsense"
    done = installation.run("serve", check=False)
    assert (done.returncode, variable in done.stderr) == (1, True)


def test_chat_answers_each_line_and_reports_a_failure(installation, model):
    where = ["--provider=openai-compatible", f"--base-url={model.url}", "--model=scripted"]
    installation.run("connection", "set", "main", *where, stdin=model.KEY)
    installation.run("apply", "-", stdin=json.dumps({"name": "Sums", "intro": "Hi!", "tools": ["calculator"]}))
    lines = '[[call calculator {"expression": "6*7"}]] [[results]]\n\n[[status 401]]\n[[say a\x1b[2Jb]]\n'
    done = installation.run("chat", "sums", stdin=lines, check=False)
    assert done.stdout.split() == ["Hi!", "42", "a[2Jb"]
    assert (done.returncode, "[calculator" in done.stderr, "answered 401" in done.stderr) == (1, True, True)
