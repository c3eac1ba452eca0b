"""Which turn answers a request: one that exists, the next of a conversation, or the first of a new one."""

import hashlib
from dataclasses import dataclass

import msgspec

from builder import digests, limits
from builder.caller import Caller
from builder.errors import Conflict
from runtime.channels import plain
from runtime.channels.openai import completions, repeats, replies
from runtime.channels.openai.completions import Earlier
from runtime.channels.openai.history import History, Said
from runtime.channels.openai.replies import Frame
from runtime.engine.program import Program
from runtime.models import Approval
from runtime.turns import admission, conversations, permissions
from runtime.turns.admission import Admitted
from runtime.turns.approvals import DECISIONS
from runtime.turns.programs import program_of
from runtime.turns.tickets import Incoming

SECRETS_IN_HISTORY = "This agent asks for secrets, so it takes only a history of its own, unchanged. Start a new chat."
MARK = 16
"""How many characters of a trail stand for one message."""


@dataclass(slots=True)
class Placing:
    """`admit` runs on the database thread, and leaves in `frame` and `note` what the reply needs."""

    slug: str
    user: str | None
    history: History
    idempotency_key: str
    is_retry: bool
    """Whether the client says that it has sent this before."""
    frame: Frame = Frame()  # noqa: RUF009
    note: str = ""
    digest: str = ""
    head: str = ""
    trail: str = ""

    def admit(self, caller: Caller) -> Admitted:
        history, self.note = self.history, ""
        self.digest = self.head = self.digest_of(caller, history.exchanges, history.text)
        if self.user:
            self.head, self.trail = self.digest_of(caller, [], history.text), trail_of(history)
        if self.idempotency_key:
            self.digest = admission.hashed(self.digest + self.idempotency_key)
        completions.lock(self.digest)
        same = next(iter(completions.newest("digest", self.digest)), None)
        if same and self.must_not_run_again(same):
            return self.repeat(caller, same)
        if admitted := self.after_approval(caller, same):
            return admitted
        if before := self.predecessor(caller):
            return self.go_on(caller, before)
        if same and same.is_head and history.exchanges:
            if same.came_to_nothing:
                return self.go_on(caller, same, same.lead)
            if not conversations.is_plain(program_of(same.version_id)):  # Rules and flows would lose their place.
                return self.repeat(caller, same)
        return self.begin(caller)

    def digest_of(self, caller: Caller, exchanges: list[Said], text: str) -> str:
        """Keyed, since a message may be a short secret. The instructions count too: they may say who the user is."""
        said = msgspec.json.encode([caller.id, self.slug, self.user, self.history.instructions, exchanges, text])
        return digests.of("completion", said)

    def must_not_run_again(self, same: Earlier) -> bool:
        if self.idempotency_key or repeats.is_under_way(same):
            return True
        if self.is_retry and same.is_head and not same.came_to_nothing and repeats.is_recent(same):
            return True
        if has_acted := repeats.has_just_acted(same):
            self.note = "" if self.is_retry else replies.REPEATED
        return has_acted

    def repeat(self, caller: Caller, same: Earlier) -> Admitted:
        self.frame = same.frame
        return admission.refer(caller, same.conversation_id, same.number), []

    def predecessor(self, caller: Caller) -> Earlier | None:
        """The request whose messages and reply are this one's history.

        A named user's history may have lost its start. Nobody else's may: two people's chats can end alike.
        """
        if not self.history.exchanges:
            return None
        *before, last = self.history.exchanges
        completions.lock(head := self.digest_of(caller, [] if self.user else before, last.user))
        trail, trimmed = self.trail[2 * MARK :], []
        for each in completions.newest("head", head, completions.MOST_TWINS, trail):
            if each.is_head and not each.came_to_nothing and each.frame.shows(last.reply, each.record):
                if each.trail == trail:
                    return each
                dropped = len(each.trail) // (2 * MARK) - len(before)
                trimmed.append(each._replace(inherited=max(each.inherited - dropped, 0)))
        return trimmed[0] if len(trimmed) == 1 and last.user else None

    def after_approval(self, caller: Caller, same: Earlier | None) -> Admitted | None:
        """If the last reply asked for an approval, this is the decision, or a message that comes after it."""
        if not (reference := replies.reference_in(self.history.last_reply)):
            return None
        (approval_id, seen), theirs = reference, permissions.readable(caller)
        theirs = theirs.filter(agent__slug=self.slug, channel=caller.kind, user=self.user or "")
        approval = Approval.objects.filter(pk=approval_id, conversation__in=theirs).first()
        if not approval or not (found := completions.newest("conversation_id", approval.conversation_id)):
            return None
        last, turn = found[0], (approval.conversation_id, approval.turn_number)
        if approval.kind == Approval.Kind.USER and (decision := plain.decision_in(self.history.text)):
            if approval.status != DECISIONS[decision]:
                return self.noted(admission.decide(caller, approval.pk, decision), last, Frame(skip=seen))
            if same:
                return self.repeat(caller, same)
            return self.noted((admission.refer(caller, *turn), []), last, Frame(skip=seen))  # Decided in the API.
        if not last.is_head or last.number != approval.turn_number:
            return None
        if approval.status != Approval.Status.PENDING and last.status in ("running", "waiting_for_approval"):
            if any(each.kind == "user" for each in last.record.approvals):  # The user has not seen it.
                return self.noted((admission.refer(caller, *turn), []), last, Frame(skip=seen))
            raise Conflict("The agent has not finished the last message yet.", code="waiting_for_approval")
        return self.go_on(caller, last, Frame(skip=seen).around(last.record.text))

    def go_on(self, caller: Caller, before: Earlier, lead: str = "") -> Admitted:
        message = self.message(program_of(before.version_id), before.inherited)
        if before.turns_taken > before.number + 1:
            lead = plain.paragraphs(lead, plain.from_staff(before.conversation_id, before.turns_taken))
        return self.noted(admission.admit(caller, before.conversation_id, message), before, Frame(lead))

    def begin(self, caller: Caller) -> Admitted:
        inherited = len(self.history.exchanges)

        def message_for(program: Program) -> Incoming:
            if program.has_secrets and any(each.user for each in self.history.exchanges):
                raise Conflict(SECRETS_IN_HISTORY, code="unknown_history")
            return self.message(program, inherited)

        admitted = conversations.start_with_message(caller, self.slug, self.user, message_for)
        self.frame = Frame()
        completions.add(admitted[0], self.digest, self.head, self.trail, inherited, self.frame, is_first=True)
        return admitted

    def noted(self, admitted: Admitted, before: Earlier, frame: Frame) -> Admitted:
        self.frame = frame
        completions.add(admitted[0], self.digest, self.head, self.trail, before.inherited, frame, is_first=False)
        return admitted

    def message(self, program: Program, inherited: int) -> Incoming:
        wanted = limits.HISTORY_EXCHANGES if program.summarizes else program.history
        earlier = [each.messages() for each in self.history.exchanges[max(inherited - wanted, 0) : inherited]]
        return Incoming(self.history.text, earlier=earlier, instructions=self.history.instructions)


def trail_of(history: History) -> str:
    """A keyed hash of each message, newest first. So a history that was trimmed gives the start of the whole one's."""
    key, texts = (
        digests.of("trail", "").encode(),
        [*(text for each in history.exchanges for text in each), history.text],
    )
    sent = texts if texts[0] else texts[1:]  # It begins with a reply.
    return "".join(
        hashlib.blake2b(text.encode(), key=key, digest_size=MARK // 2).hexdigest() for text in reversed(sent)
    )
