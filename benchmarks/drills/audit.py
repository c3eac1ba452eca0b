"""Compares what the users were told, what the shop received, and what the server has stored."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.drills.site import Site
from tests.support.clients import Api


@dataclass
class Report:
    activity: dict[str, Any] = field(default_factory=dict)
    damage: dict[str, int] = field(default_factory=dict)
    """All of it must be 0."""

    def __or__(self, other: Report) -> Report:
        return Report(self.activity | other.activity, self.damage | other.damage)

    def __str__(self) -> str:
        tables = (self.activity, {name: int(count) for name, count in self.damage.items()})
        return "\n".join("".join(f"  {name:<46}{value:>8}\n" for name, value in each.items()) for each in tables)


def audit(site: Site, may_end: Collection[str] = ()) -> Report:
    """`may_end` holds the error codes and the statuses, other than `completed`, that the drill asks for."""
    return of_messages(site, {"completed", *may_end}) | of_side_effects(site)


def of_messages(site: Site, may_end: set[str]) -> Report:
    turns = [json.loads(data) for (data,) in site.node.sql("SELECT data FROM runtime_turn WHERE number > 0")]
    stored = {(turn["conversation"], turn["number"]): turn for turn in turns}
    messages = [*site.other_messages, *(message for user in site.users for message in user.messages)]
    acknowledged = [(each, stored.get((each.conversation, each.number))) for each in messages if each.number]
    completed = [(each, turn) for each, turn in acknowledged if turn and turn["status"] == "completed"]
    taken = Counter(turn["input"] for turn in turns)
    endings = Counter(map(ending_of, turns))
    unfinished = "SELECT conversation_id FROM runtime_turn WHERE finished_at IS NULL"
    stuck = {name for (name,) in site.node.sql(unfinished)}
    stuck |= {user.conversation or user.name for user in site.users if not user.is_done}

    activity = {"messages acknowledged": len(acknowledged)}
    activity |= {f"turns that ended as {ending}": count for ending, count in endings.items() if ending != "completed"}
    activity |= {"requests refused with 503": sum(user.refusals for user in site.users)}
    damage = {
        "acknowledged messages lost": sum(not turn or turn["input"] != each.text for each, turn in acknowledged),
        "messages taken twice": sum(times > 1 for times in taken.values()),
        "messages stored but never acknowledged": len(taken.keys() - {each.text for each, _ in acknowledged}),
        "conversations stuck": len(stuck),
        "turns that ended badly": sum(count for ending, count in endings.items() if ending not in may_end),
        "wrong replies": sum(turn["text"] != each.reply for each, turn in completed),
        "wrong streams": sum(each.streamed not in (None, each.reply) for each, _ in completed),
        "answers changed after delivery": sum(bool(each.answer) and each.answer != turn for each, turn in acknowledged),
    }
    return Report(activity, damage)


def ending_of(turn: dict[str, Any] | None) -> str | None:
    return turn and (turn["error"]["code"] if turn["error"] else turn["status"])


def of_side_effects(site: Site) -> Report:
    writes, received = (
        [each for each in site.shop.requests if each.tool not in ("look_up", "notice")],
        defaultdict(list),
    )
    for request in writes:
        received[request.body["order"]].append(request)
    # A charge is idempotent, so the shop makes it once for each key.
    made = {order: len({r.key for r in rs}) if rs[0].tool == "charge" else len(rs) for order, rs in received.items()}
    guarded = {r.body["order"] for r in writes if r.tool == "cancel" or (r.tool == "refund" and r.body["amount"] > 50)}
    decisions = {order: decision for user in site.users for order, decision in user.decisions.items()}
    approved = {order for order, decision in decisions.items() if decision == "approve"}
    effects = list(everything(site.apis[0], "/side-effects/"))
    done, unknown = ({e["arguments"]["order"] for e in effects if e["status"] == each} for each in ("done", "unknown"))

    activity = {
        "approvals decided": len(decisions),
        "side effects received": len(received),
        "idempotent ones sent again": sum(len(each) > made[order] for order, each in received.items()),
        "unknown outcomes shown to staff": len(unknown),
        "of which the shop had received": len(unknown & received.keys()),
    }
    damage = {
        "side effects repeated": sum(times > 1 for times in made.values()),
        "side effects without approval": len(guarded - approved),
        "approved calls dropped": len(approved - done - unknown),
        "side effects recorded wrongly": len((received.keys() - unknown) ^ done),
        "side effects failed or left open": len(effects) - len(done | unknown),
    }
    return Report(activity, damage)


def everything(api: Api, path: str) -> Iterator[dict[str, Any]]:
    while path:
        page = api.get(path).raise_for_status().json()
        yield from page["results"]
        path = page["next"]
