"""Made-up conversations, with their tallies, feedback and search index.

Each has ten turns on average, besides its opening. The words follow Zipf's law, as those of a language do.
"""

import itertools
import random
from collections import Counter, defaultdict
from datetime import timedelta

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from builder.models import Version
from runtime.console.indexing import name_of
from runtime.console.words import words_of
from runtime.engine.records import Failure, Text, TurnRecord, Usage
from runtime.models import Conversation, Feedback, Stretch, Tally, Turn
from runtime.models.usage import SECONDS

DAYS, BATCH, TEXTS = 90, 1_000, 5_000
COMMON = "the order to and you a of your is for in it we can with that on please will refund delivery account help"
RARE, RARE_EVERY = "aardvark", 10_000
chance = random.Random(1)


def texts(shortest: int, longest: int, vocabulary: list[str]) -> list[str]:
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(vocabulary))))
    lengths = (chance.randint(shortest, longest) for _ in range(TEXTS))
    return [" ".join(chance.choices(vocabulary, cum_weights=weights, k=length)) for length in lengths]


def insert(model, rows: list[dict]) -> None:
    """Many rows a statement. The columns that the rows leave out get their defaults."""
    fields = [each for each in model._meta.concrete_fields if each.attname in rows[0] or not each.db_returning]
    defaults = {each.attname: each.get_db_prep_save(each.get_default(), connection) for each in fields}
    columns, one = ", ".join(f'"{each.column}"' for each in fields), f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        for some in itertools.batched(rows, BATCH, strict=False):
            values = [value for row in some for value in (defaults | row).values()]
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {', '.join([one] * len(some))}", values
            )


class Filler:
    def __init__(self, count: int) -> None:
        syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
        made_up = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(50_000)]
        self.questions, self.answers = (texts(*size, COMMON.split() + made_up) for size in ((4, 26), (20, 120)))
        self.versions = defaultdict(list)
        for version in (
            Version.objects.filter(agent__shipped=False)
            .exclude(agent__slug="bench")
            .select_related("agent")
            .order_by("id")
        ):
            self.versions[version.agent].append(version)
        self.agents = list(self.versions)
        self.shares = list(itertools.accumulate(1 / rank**1.6 for rank in range(1, len(self.agents) + 1)))
        self.trace = Turn.objects.filter(number__gt=0).values_list("trace", flat=True).last()  # That of a real turn.
        self.count, self.start = count, timezone.now() - timedelta(days=DAYS, hours=1)
        self.rows, self.tallies = defaultdict(list), defaultdict(Counter)
        self.stamp = connection.ops.adapt_datetimefield_value

    def conversation(self, place: int) -> None:
        """The first agent has nearly half of them, and the last hardly any."""
        [agent] = chance.choices(self.agents, cum_weights=self.shares)
        version = self.versions[agent][place * len(self.versions[agent]) // self.count]
        began, length = self.start + timedelta(days=DAYS) * place / self.count, 10 + (place // 2 % 9) * (-1) ** place
        key = f"{int(began.timestamp() * 1e6):013x}{chance.getrandbits(76):019x}"
        channel, user = (
            ("visitor", f"{chance.getrandbits(128):032x}") if place % 3 else ("key", f"customer-{place % 9973}")
        )
        records = [TurnRecord(key, 0, version.number, agent.name, "", "completed", "Hello!", [Text("Hello!")])]
        records += [self.record(key, number, version) for number in range(1, length + 1)]
        if place % RARE_EVERY == 7:
            records[-1].input += f" {RARE}"
        for record in records:
            self.turn(record, version, began + timedelta(seconds=30 * record.number))
        lines = [f"{record.input} {record.text}" for record in records]
        lines[0] = words_of(f"{name_of(channel, user)} {lines[0]}")
        self.rows[Stretch].append({"conversation_id": key, "first_turn": 0, "words": "\n".join(lines)})
        self.rows[Conversation].append({
            "id": key, "workspace_id": agent.workspace_id, "agent_id": agent.pk, "environment": "production",
            "channel": channel, "user": user, "title": records[1].input[:80],
            "state": msgspec.json.encode({"last": {"input": records[-1].input, "output": records[-1].text}}).decode(),
            **dict.fromkeys(("turns_taken", "turns_finished", "turns_indexed"), len(records)),
            "created_at": self.stamp(began), "updated_at": self.stamp(began + timedelta(seconds=30 * length)),
        })  # fmt: skip

    def record(self, key: str, number: int, version: Version) -> TurnRecord:
        record = TurnRecord(key, number, version.number, version.agent.name, chance.choice(self.questions))
        record.duration_ms = round(chance.lognormvariate(7.3, 0.6))
        if chance.random() < 0.004:
            record.status, record.error = "failed", Failure("model_timeout", "The model stayed silent for 15 s.")
            return record
        record.status, record.text = "completed", chance.choice(self.answers)
        record.messages, record.actions = [Text(record.text, sender=record.agent)], ["send_message"]
        record.usage, record.cost = Usage(300 + 110 * number, 100, 400 + 110 * number), 0.0002 * number
        return record

    def turn(self, record: TurnRecord, version: Version, moment) -> None:
        exchange = [{"role": "user", "content": record.input}, {"role": "assistant", "content": record.text}]
        place, time = {"conversation_id": record.conversation}, self.stamp(moment)
        self.rows[Turn].append(place | {
            "number": record.number, "version_id": version.pk, "status": record.status, "tokens": record.usage.total,
            "data": msgspec.json.encode(record).decode(), "exchange": msgspec.json.encode(exchange).decode(),
            "trace": self.trace if record.number else b"", "created_at": time, "finished_at": time,
        })  # fmt: skip
        if not record.number:
            return
        tally = self.tallies[version, moment.replace(minute=0, second=0, microsecond=0)]
        tally.update({f"within_{seconds}s": int(record.duration_ms <= 1000 * seconds) for seconds in SECONDS})
        tally.update(turns=1, conversations=int(record.number == 1), failures=int(bool(record.error)))
        tally.update(tokens=record.usage.total, cost=record.cost or 0, milliseconds=record.duration_ms)
        if (luck := chance.random()) < 0.02:
            rating = "down" if luck < 0.004 else "up"
            tally[f"thumbs_{rating}"] += 1
            given = {"workspace_id": version.workspace_id, "turn_number": record.number, "rating": rating}
            self.rows[Feedback].append(place | given | {"created_at": time})

    def fill(self) -> None:
        for places in itertools.batched(range(self.count), BATCH, strict=False):
            for place in places:
                self.conversation(place)
            with transaction.atomic():
                for model in list(self.rows):
                    insert(model, self.rows.pop(model))
        Tally.objects.bulk_create(
            Tally(workspace_id=of.workspace_id, agent=of.agent, version=of, environment="production", hour=hour, **sums)
            for (of, hour), sums in self.tallies.items()
        )
