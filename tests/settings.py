"""The product's settings, on a throwaway home."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("AGENTPLATFORM_") or name in ("DATABASE_URL", "REDIS_URL")]:
    del os.environ[name]
os.environ["AGENTPLATFORM_HOME"] = tempfile.mkdtemp(prefix="agentplatform-test-")
os.environ["AGENTPLATFORM_EMBEDDING_MODEL"] = "none"  # Nothing is downloaded.
atexit.register(shutil.rmtree, os.environ["AGENTPLATFORM_HOME"], ignore_errors=True)

from agentplatform.settings import *  # noqa: E402, F403
from agentplatform.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # A file, which the server's threads can share.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
