"""The product's settings, on a throwaway home."""

import atexit
import os
import shutil
import tempfile

lazy from tests.support import services

for name in [name for name in os.environ if name.startswith("AGENTPLATFORM_") or name in ("DATABASE_URL", "REDIS_URL")]:
    del os.environ[name]
if os.environ.get("TEST_DATABASE_URL"):  # `make test-postgres`
    os.environ["DATABASE_URL"] = services.new_database(os.environ["TEST_DATABASE_URL"])
    os.environ["REDIS_URL"] = services.new_redis(os.environ["TEST_REDIS_URL"])
os.environ["AGENTPLATFORM_HOME"] = tempfile.mkdtemp(prefix="agentplatform-test-")
os.environ["AGENTPLATFORM_EMBEDDING_MODEL"] = "none"  # Nothing is downloaded.
atexit.register(shutil.rmtree, os.environ["AGENTPLATFORM_HOME"], ignore_errors=True)

from agentplatform.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
