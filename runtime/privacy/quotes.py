"""An end user's words where staff copied them: in an answer that was added to knowledge, and in an agent's test.

A copy outlasts its conversation, so it is marked with the user's `reference`.
"""

from collections.abc import Collection
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from builder import digests, testing
from builder.models import Agent, Job, Version
from runtime.knowledge import documents
from runtime.knowledge.models import Document
from runtime.models import Conversation

TESTER = "end-user-"
"""With a reference after it, the `user` of a test that quotes them."""
ERASED = "A test failed that has since been erased with its user's data."
Data = dict[str, Any]


def reference(workspace_id: int, channel: str, user: str) -> str:
    """What stands in place of a user's name."""
    return digests.of("end_user", f"{workspace_id}/{channel}/{user}")[:12]


def speaker_in(conversation: Conversation) -> str:
    """Their reference. Empty for one without a name, and for a member: what staff write for an agent stays."""
    is_end_user = conversation.user and conversation.channel in ("key", "visitor")
    return reference(conversation.workspace_id, conversation.channel, conversation.user) if is_end_user else ""


def in_knowledge(workspace_id: int, references: Collection[str]) -> QuerySet[Document]:
    return Document.objects.filter(workspace=workspace_id, end_user__in=references)


def in_tests(workspace_id: int, reference: str) -> list[Data]:
    """Each test once, though it may be in a draft and in many versions."""
    specs = [each.config for each in quoting(Agent, workspace_id, "config")]
    specs += [each.data for each in quoting(Version, workspace_id, "data")]
    tests = (test for spec in specs for test in spec.get("tests", []) if test.get("user") == TESTER + reference)
    return list({test["say"]: test for test in tests}.values())


@transaction.atomic
def erase(workspace_id: int, references: Collection[str]) -> None:
    """Also from versions, which otherwise never change. No turn reads their tests."""
    if answers := in_knowledge(workspace_id, references):
        documents.remove(answers)
    testers = {TESTER + each for each in references}
    for model, field in ((Agent, "config"), (Version, "data"), (Job, "spec")):
        for row in quoting(model, workspace_id, field).select_for_update():
            spec = getattr(row, field)
            spec["tests"] = [test for test in spec.get("tests", []) if test.get("user") not in testers]
            model._base_manager.filter(pk=row.pk).update(**{field: spec})
    for job in quoting(Job, workspace_id, "results").select_for_update():
        results = testing.results_of(job)
        for told in (str(each) for each in results if each.user in testers):
            job.error = job.error.replace(told, ERASED)
            job.warnings = [each.replace(told, ERASED) for each in job.warnings]
        job.results = msgspec.json.encode([each for each in results if each.user not in testers]).decode()
        job.save(update_fields=["results", "error", "warnings"])


def quoting(model: Any, workspace_id: int, field: str) -> Any:
    """The rows that may quote somebody in that field."""
    rows = model._base_manager.filter(workspace=workspace_id).alias(text=Cast(field, TextField()))
    return rows.filter(text__contains=f'"{TESTER}')
