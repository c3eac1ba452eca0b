from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class BuilderConfig(AppConfig):
    name = "builder"

    def ready(self) -> None:
        from builder import withdrawals
        from builder.audit import signins, watch

        post_save.connect(furnish, sender=self.get_model("Workspace"))
        watch.connect()
        signins.connect()
        withdrawals.connect()


def furnish(instance: Any, created: bool, raw: bool, **_: Any) -> None:
    from builder import shipped

    if created and not raw:
        shipped.install(instance)
