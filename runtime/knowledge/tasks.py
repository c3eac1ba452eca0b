"""Celery's part in indexing: it keeps an indexer running while there is work.

The indexer is a process of its own. So the worker is always free for a deploy, and the memory of
readers and models goes back to the system afterwards.
"""

import subprocess
import sys
from typing import Any

from celery import shared_task
from django.db import models
from django.utils import timezone

from runtime.knowledge import documents
from runtime.knowledge.models import Document, KnowledgeBase, Source

running: list[subprocess.Popen[bytes]] = []


def due(bases: models.QuerySet[KnowledgeBase]) -> tuple[models.QuerySet[Any], ...]:
    """The bases to catch up, the sources to go through, and the documents to index."""
    return (
        bases.filter(catch_up_at__lte=timezone.now()),
        Source.objects.filter(base__in=bases, due_at__lte=timezone.now()),
        Document.objects.filter(base__in=bases, status__in=Document.BUSY),
    )


@shared_task
def index() -> None:
    """Sent when something is added, and by the scheduler for what is due, or was lost or interrupted."""
    running[:] = [indexer for indexer in running if indexer.poll() is None]
    if not running and any(rows.exists() for rows in (*due(KnowledgeBase.objects.all()), documents.rubbish())):
        command = [sys.executable, "-P", "-m", "agentplatform", "worker", "--child", "--indexer"]
        running.append(subprocess.Popen(command, stdin=subprocess.PIPE))
