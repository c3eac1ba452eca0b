"""Fills the home that the environment names. `scale` is 1 for a large one, and 0 for a few of each thing."""

import json
import math
from array import array
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from benchmarks.breadth.conversations import Filler
from builder import pipeline
from builder.caller import Caller
from builder.models import (
    Agent,
    ApiKey,
    AuditEntry,
    Canary,
    Deployment,
    Invitation,
    Job,
    Membership,
    Package,
    Secret,
    Step,
    ToolService,
    Version,
    Workspace,
)
from runtime.knowledge.models import NO_MODEL, Document, Edition, KnowledgeBase, Passage, Source
from runtime.knowledge.terms import terms_of
from runtime.models import Approval, Conversation, FollowUp, Intent, Notice, Recipient, Remembered, SideEffect, Takeover
from tests.admin.pages import RULES_AGENT

PASSWORD = "correct horse battery"


def desk(team: int, tools: int, rules: int, url: str) -> dict:
    """An agent with a step of every kind. Its HTTP tools are never called."""
    [package] = json.loads(json.dumps(RULES_AGENT).replace("http://127.0.0.1:9", url))["packages"]
    step = {each["type"]: each for each in package["steps"]}
    for word in map("word{}".format, range(rules)):
        matcher = {"type": "inputmatcher", "expressions": f"topic({word})"}
        step["parser"]["words"].append({"text": word, "expressions": f"topic({word})"})
        step["rules"]["groups"][0]["rules"].append({"name": word, "conditions": [matcher], "actions": [word]})
        step["output"]["outputs"].append({"action": word, "messages": [f"{word}, in turn {{{{ conversation.turn }}}}"]})
    own = [
        {
            "name": f"tool_{n}",
            "description": "Look up.",
            "parameters": {"properties": {f"order_{n}": {"type": "string"}}},
            "http": {"url": f"{url}/{n}"},
        }
        for n in range(tools)
    ]
    members = [
        {"name": f"member_{n}", "description": "Helps.", "prompt": "Help.", "tools": own[:3]} for n in range(team)
    ]
    step["llm"] |= {"tools": ["calculator", *own], "team": members, "knowledge": [{"base": "handbook"}]}
    return {"name": "Desk", "access": "public", "widget": {"origins": ["https://shop.example"]}, "packages": [package]}


def copy_of[M: Model](row: M, **changes: object) -> M:
    fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    return type(row)(**fields | {"id": None} | changes)


class Cast:
    def __init__(self, scale: int, url: str) -> None:
        self.scale, self.url, self.workspace = scale, url, Workspace.objects.get()
        self.here, self.operator = {"workspace": self.workspace}, Caller.terminal(self.workspace.pk)
        self.now, self.never = timezone.now(), timezone.now() + timedelta(days=3_000)

    def many(self, count: int) -> range:
        return range(max(3, self.scale * count))

    def the_desk(self) -> None:
        """It is the largest agent and the busiest, and has the most versions."""
        data = desk(*(len(self.many(count)) for count in (30, 100, 300)), self.url)
        first = pipeline.wait(pipeline.apply(self.operator, data)).version
        self.desk, live = first.agent, first.deployments.get()
        later = Version.objects.bulk_create(
            copy_of(first, number=n + 2, data=first.data | {"description": f"Take {n}"}) for n in self.many(200)
        )
        later[-2].serve("production")
        later[-1].serve("test")
        sides = {"deployment": live, "version": later[-1], "against": later[-2]}
        Canary.objects.create(**self.here, **sides, agent=self.desk, percent=5, ended_at=self.now)

    def agents(self) -> None:
        """Copies of the one that was applied, each with two versions and a run of its tests."""
        job = Job.objects.get(agent__slug="bench")
        package, live = job.agent.packages.get(), job.agent.deployments.get()
        names = [{"name": f"Agent {n}", "slug": f"agent-{n}"} for n in self.many(2_000)]
        agents = Agent.objects.bulk_create(copy_of(job.agent, **each) for each in names)
        packages = Package.objects.bulk_create(copy_of(package, agent_id=agent.pk) for agent in agents)
        Step.objects.bulk_create(copy_of(step, package_id=each.pk) for step in package.steps.all() for each in packages)
        for number in (1, 2):
            versions = Version.objects.bulk_create(
                copy_of(job.version, agent_id=agent.pk, number=number, data=job.version.data | each)
                for agent, each in zip(agents, names, strict=True)
            )
        owners = [{"agent_id": version.agent_id, "version_id": version.pk} for version in versions]
        Deployment.objects.bulk_create(copy_of(live, **each) for each in owners)
        Job.objects.bulk_create(copy_of(job, **each, request_id=each["agent_id"]) for each in owners)

    def people(self) -> None:
        owner = User.objects.create_superuser("owner", password=PASSWORD)
        users = User.objects.bulk_create(User(username=f"person-{n}", is_staff=True) for n in self.many(1_000))
        Membership.objects.create(**self.here, user=owner, role="owner")
        Membership.objects.bulk_create(Membership(**self.here, user=user, role="builder") for user in users)
        for n in self.many(1_000):
            ApiKey(**self.here, name=f"Key {n}", created_by=users[n], agent=self.desk if n % 2 else None).issue()
        for n in self.many(50):
            Workspace.objects.create(slug=f"team-{n}", name=f"Team {n}")
            Invitation.objects.create(**self.here, digest=n, created_by=owner, expires_at=self.never)
            Intent.objects.create(**self.here, name=f"intent-{n}", agent=self.desk)
            Secret.objects.create(**self.here, name=f"secret-{n}")
        AuditEntry.objects.bulk_create(
            AuditEntry(**self.here, actor=f"person-{n % 50}", actor_id=n % 50, interface="admin", action="changed",
                       kind="agent", subject=f"Agent {n % 2_000}", detail="prompt")
            for n in self.many(50_000)
        )  # fmt: skip
        ToolService.objects.create(**self.here, name="wikipedia")

    def documents(self, texts: list[str]) -> None:
        for n in self.many(50):
            KnowledgeBase.objects.create(**self.here, name=f"base-{n}", model=NO_MODEL)
        of = self.here | {"base": KnowledgeBase.objects.create(**self.here, name="handbook", model=NO_MODEL)}
        Source.objects.bulk_create(
            Source(**of, kind="page", address=f"{self.url}/{n}", due_at=None, listed_at=self.now)
            for n in self.many(200)
        )
        ready = {"status": "ready", "passage_count": 4, "epoch": 1, "indexed_at": self.now}
        documents = Document.objects.bulk_create(
            Document(**of, **ready, key=n, title=f"Page {n}") for n in self.many(5_000)
        )
        editions = Edition.objects.bulk_create(Edition(document=each, is_live=True) for each in documents)
        terms = [array("I", terms_of(text)).tobytes() for text in texts]
        Passage.objects.bulk_create(
            Passage(edition=edition, repeated=0, text=texts[n % len(texts)], terms=terms[n % len(texts)])
            for n, edition in enumerate(4 * editions)
        )

    def requests_to_staff(self) -> None:
        """Of each kind, the newest tenth still wait."""
        talks = list(Conversation.objects.filter(agent=self.desk)[: len(self.many(2_000))])
        recipient = Recipient.objects.create(**self.here, address=self.url, events=["budget.low"])
        for n, talk in reversed(list(enumerate(talks))):
            waits = n < math.ceil(len(talks) / 10)
            turn = self.here | {"conversation": talk, "turn_number": 1}
            call = turn | {"key": "1", "tool": "tool_1", "arguments": {"order": n}}
            decision = {"status": "pending" if waits else "approved", "expires_at": self.never}
            Approval.objects.create(**call, **decision, kind="staff", labels={})
            SideEffect.objects.create(**call, status="unknown" if waits else "done")
            FollowUp.objects.create(**turn, summary="Call back.", status="open" if waits else "done")
            Takeover.objects.create(**turn, **({"expires_at": self.never} if waits else {"status": "ended"}))
            Notice.objects.create(**self.here, recipient=recipient, subject="Help", status="failed", due_at=None)
            user = {name: getattr(talk, name) for name in ("agent", "environment", "channel", "user")}
            Remembered.objects.create(**user, name=f"pet_{n}", value="cat")
        Conversation.objects.filter(pk__in=Takeover.open().values("conversation")).update(takeover="waiting")


def fill(scale: int, conversations: int, url: str) -> None:
    cast = Cast(scale, url)
    with transaction.atomic():
        cast.the_desk()
        cast.agents()
        cast.people()
    (filler := Filler(conversations)).fill()
    with transaction.atomic():
        cast.documents(filler.answers)
        cast.requests_to_staff()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have by now.
