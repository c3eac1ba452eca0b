import os
from typing import Any

from django.conf import settings

from agentplatform import home, installation, rotation
from agentplatform.management.base import PlatformCommand
from builder import audit, workers
from builder.caller import Caller
from builder.errors import Conflict, PlatformError

ALSO_SIGNED = (
    "The old key also signed sign-ins, sign-in links, and visitors' cookies and passes. Without it, people sign in "
    "again, and visitors start new conversations. API keys and passwords stay valid.\n"
    "Earlier backups still need the old key. Take a new one."
)
NO_NEW_KEY = (
    "The key comes from AGENTPLATFORM_SECRET_KEY, so give the new one there, and the old one in "
    "AGENTPLATFORM_SECRET_KEY_FALLBACKS, on every node. Then run this again."
)


class Command(PlatformCommand):
    help = "Encrypt every stored secret with a new key. If it is interrupted, nothing is lost: run it again."

    def needs_home_alone(self) -> bool:
        """A running server would not learn of a key that is generated here."""
        return not os.environ.get("AGENTPLATFORM_SECRET_KEY")

    def run(self, **options: Any) -> None:
        if is_generated := self.needs_home_alone():
            self.add_key()
        elif not settings.SECRET_KEY_FALLBACKS:
            raise PlatformError(NO_NEW_KEY)
        changed = rotation.reseal_everything(self.stderr.write)
        installation.forget_other_keys()
        if is_generated:
            installation.use_keys([settings.SECRET_KEY])
        audit.record(Caller.terminal(0), "rotated", "the secret key")
        self.stdout.write(f"Every secret is now encrypted with the new key ({changed:,} changed).")
        self.stdout.write(
            f"The key is in {settings.HOME / home.KEY_FILE}, and the old one is gone."
            if is_generated
            else "Remove AGENTPLATFORM_SECRET_KEY_FALLBACKS from every node."
        )
        self.stdout.write(ALSO_SIGNED)

    def add_key(self) -> None:
        """With fallbacks in the file, a rotation was interrupted, and its key is the new one."""
        workers.note_gone()
        if workers.is_alive():
            raise Conflict("Another node is running on this database, and would not learn the new key. Stop it first.")
        if not settings.SECRET_KEY_FALLBACKS:
            installation.use_keys([home.new_key(), settings.SECRET_KEY])
        installation.check_key()
