"""The logging settings: lines of text or of JSON on standard error."""

import logging
import os
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from runtime.turns.logs import name_turn

LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
OWN_PACKAGES = ("agentplatform", "builder", "runtime")


class Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        turn = f" [turn {turn}]" if (turn := vars(record).get("turn")) else ""
        return f"{self.formatTime(record)} {record.levelname} {record.name}{turn}: {record.message}"


FORMATS: dict[str, dict[str, Any]] = {
    "text": {"()": Text},
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "message", "process"],
        "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "traceback"},
        "timestamp": "time",
    },
}


def is_news(record: logging.LogRecord) -> bool:
    """Open pages and streams never end by themselves, so it is no error that a stopping server ends them."""
    return "timeout graceful shutdown exceeded" not in str(record.msg)


def configured() -> dict[str, Any]:
    kind = os.environ.get("AGENTPLATFORM_LOG_FORMAT", "").strip().lower() or "text"
    level = os.environ.get("AGENTPLATFORM_LOG_LEVEL", "").strip().upper() or "WARNING"
    if kind not in FORMATS:
        raise ImproperlyConfigured(f"AGENTPLATFORM_LOG_FORMAT must be {' or '.join(FORMATS)}.")
    if level not in LEVELS:
        raise ImproperlyConfigured(f"AGENTPLATFORM_LOG_LEVEL must be one of {', '.join(LEVELS).lower()}.")
    logging.captureWarnings(kind == "json")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {kind: dict(FORMATS[kind])},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": kind, "filters": [name_turn]}},
        # Libraries say no more than warnings: below that, they log addresses and bodies, which can hold secrets.
        "root": {"handlers": ["console"], "level": max(level, "WARNING", key=LEVELS.index)},
        "loggers": {
            "django": {"level": "ERROR"},
            "uvicorn.error": {"filters": [is_news]},
            **{name: {"level": level} for name in OWN_PACKAGES},
        },
    }
