"""PostgreSQL, Redis and an S3 server on free loopback ports, with throwaway data. Each can be restarted.

    python -m tests.support.services COMMAND...

runs a command with PostgreSQL and Redis, named in TEST_DATABASE_URL and TEST_REDIS_URL. `.ci/install-services` installs
the programs.
"""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import redis
lazy import boto3
lazy import psycopg

from tests.support.servers import eventually, free_port

INSTALLED = Path(os.environ.get("SERVICES") or f"/var/tmp/agentplatform-services-{os.getuid()}")
"""Not in the clone, which the account that runs PostgreSQL for root may be unable to read."""


def program(name):
    """Its path, or None. Debian keeps PostgreSQL's programs off the PATH."""
    folders = [INSTALLED / "bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), *os.get_exec_path()]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


class Service:
    STOP = signal.SIGTERM
    account = {}

    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="agentplatform-service-"))
        self.log = self.folder / "log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        """On the same port and data as before. Returns once it answers."""
        name, *arguments = self.command()
        with self.log.open("a") as log:
            command = [program(name) or name, *arguments]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self.account)
        eventually(lambda: self.process.poll() is not None or self.answers(), 90)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        """Abruptly, as in a crash."""
        self.process.send_signal(self.STOP)
        self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


class Postgres(Service):
    STOP = signal.SIGQUIT

    def __init__(self, *, fsync=True):
        super().__init__()
        self.url, self.fsync = f"postgres://postgres@127.0.0.1:{self.port}/postgres", fsync
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        command = [program("initdb") or "initdb", *options, "data"]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, **self.account)

    def command(self):
        options = [f"--port={self.port}", f"--fsync={self.fsync}", "--max_connections=300"]
        return ["postgres", "-D", "data", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", *options]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True


class Redis(Service):
    """It forgets everything when it stops."""

    STOP = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--databases", "1000"]

    def answers(self):
        return is_listening(self.port)


class S3(Service):
    """SeaweedFS. `variables` lead an installation to its bucket, and to nothing else."""

    STOP, BUCKET = signal.SIGKILL, "agents"

    def __init__(self):
        super().__init__()
        self.url, self.keys = f"http://127.0.0.1:{self.port}", ("tests", secrets.token_hex())
        self.variables = {
            "AGENTPLATFORM_STORAGE_URL": f"s3://{self.BUCKET}/files",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": self.keys[0],
            "AWS_SECRET_ACCESS_KEY": self.keys[1],
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
        }
        parts = [
            "s3.port.grpc",
            *(f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")),
        ]
        self.ports = [f"-s3.port={self.port}", "-s3.port.iceberg=0", *(f"-{part}={free_port()}" for part in parts)]
        credentials = [{"accessKey": self.keys[0], "secretKey": self.keys[1]}]
        user = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))

    def command(self):
        local = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."]
        sockets = [f"-{part}.localSocket={self.folder / part}.sock" for part in ("s3", "filer")]
        small = ["-master.volumeSizeLimitMB=16", "-master.raftHashicorp", "-volume.minFreeSpace=0"]
        return ["weed", "server", "-s3", "-s3.config=s3.json", *local, *sockets, *small, *self.ports]

    def answers(self):
        if is_listening(self.port):
            access = {"aws_access_key_id": self.keys[0], "aws_secret_access_key": self.keys[1]}
            client = boto3.client("s3", "us-east-1", endpoint_url=self.url, **access)
            return client.list_buckets()["Buckets"] or client.create_bucket(Bucket=self.BUCKET)
        return False


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def new_database(url):
    """The address of a new, empty database on that PostgreSQL server."""
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {(name := f'home_{secrets.token_hex(6)}')}")
    return f"{url.rpartition('/')[0]}/{name}"


def new_redis(url):
    """The address of an unused database on that Redis server."""
    with redis.Redis.from_url(url) as server:
        return f"{url.rpartition('/')[0]}/{server.incr('databases')}"


def main():
    with Postgres(fsync=False) as database, Redis() as broker:
        variables = {"TEST_DATABASE_URL": database.url, "TEST_REDIS_URL": broker.url}
        return subprocess.run(sys.argv[1:], env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
