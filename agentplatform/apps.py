from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "agentplatform"

    def ready(self) -> None:
        from agentplatform.celery import app

        app.set_default()
