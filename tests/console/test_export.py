import csv
import io
import json

import pytest
from asgiref.sync import async_to_sync

from builder.models import ApiKey, AuditEntry
from runtime.console import export
from tests.console.test_feedback import rate


def test_json_lines_hold_what_the_filters_leave_with_every_turn(talk, api, monkeypatch):
    monkeypatch.setattr(export, "CONVERSATIONS_AT_ONCE", 2)
    monkeypatch.setattr(export, "TURNS_AT_ONCE", 2)
    chats = [talk("pears", "and\nmore", "ünd", user=f"u{number}") for number in range(3)]
    talk("apples")
    rate(chats[0], "down", comment="No")
    lines = [json.loads(line) for line in api.get("/conversations/export/jsonl/?q=pears").content.splitlines()]
    assert [(each["id"], each["agent"]) for each in lines] == [(chat.id, "support") for chat in chats]
    for line, chat in zip(lines, chats, strict=True):
        assert all(turn.pop("created_at") for turn in line["turns"]) and line["turns"] == chat.turns()
    assert AuditEntry.objects.filter(action="exported").get().detail == "As jsonl, filtered by q"


def test_csv_is_utf8_for_excel_and_holds_no_formula(api, agent):
    texts = [
        '=HYPERLINK("x")',
        " +1",
        "-2",
        "@a",
        "\t=1",
        "\N{FULLWIDTH EQUALS SIGN}1",
        'Grüße,\r\n"du"',
        "🙂" * 20_000,
    ]
    chat = api.start("support", user="=cmd")
    chat.say(*texts)
    rate(chat, "up", comment="=1+1")
    content = api.get("/conversations/export/csv/").content
    assert content.startswith(b"\xef\xbb\xbf") and content.endswith(b"\r\n")
    _, *rows, plain, long = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert [row["input"] for row in rows] == [f"'{text}" for text in texts[:6]]
    assert (rows[0]["user"], rows[0]["comment"], rows[0]["cost_usd"]) == ("'=cmd", "'=1+1", "")
    assert plain["input"] == texts[6]
    assert long["input"].endswith(export.CUT) and len(long["input"].encode("utf-16-le")) <= 2 * 32_767


def test_a_download_reads_no_further_than_it_has_sent(transactional_db):
    pieces = iter([b"x" * 1000] * 10_000)

    async def first_chunk():
        return await anext(aiter(export.download(pieces, "x", "text/plain")))

    assert len(async_to_sync(first_chunk)()) == export.CHUNK_BYTES
    assert len(list(pieces)) == 9_800


@pytest.mark.parametrize("kind", export.FORMATS)
def test_nobody_exports_what_is_not_theirs(talk, agent, client_with, elsewhere, kind):
    talk("aardvark")
    keys = [ApiKey(workspace=elsewhere).issue(), ApiKey(workspace=agent.workspace, agent=agent).issue(), None]
    answers = [client_with(key).get(f"/conversations/export/{kind}/") for key in keys]
    assert [each.status_code for each in answers] == [200, 403, 401]
    assert not any("aardvark" in each.text for each in answers)
