import asyncio

from hypothesis import given
from hypothesis import strategies as st

from runtime.engine.feed import Feed, joined
from runtime.engine.records import Delta, Text, ToolCall, ToolUse, TurnRecord
from runtime.engine.transcript import Transcript

MESSAGE = st.tuples(st.lists(st.text(min_size=1, max_size=3), max_size=4), st.text(max_size=3))
"""The pieces that are streamed, and a rest that only the whole message has."""


async def read(feed):
    return [event async for batch in feed.follow() for event in batch]


@given(st.lists(MESSAGE | st.sampled_from(["tool", "reader", "pause"])), st.text(max_size=3))
def test_every_reader_gets_the_whole_text_in_order_whenever_it_joins(script, unfinished):
    record = TurnRecord("c", 1, 1, "Support", "hi")

    async def play():
        feed, readers = Feed(), []
        transcript = Transcript(record, feed)
        for step in ["reader", *script]:
            match step:
                case "reader":
                    readers.append(asyncio.create_task(read(feed)))
                case "pause":
                    await asyncio.sleep(0)
                case "tool":
                    transcript.begin_tool(ToolUse(str(len(record.messages)), "calculator"))
                case (pieces, rest):
                    for piece in pieces:
                        transcript.stream(piece)
                    transcript.end_message("".join(pieces) + rest)
        for piece in unfinished:
            transcript.stream(piece)
        transcript.cut_short()
        feed.close()
        return await asyncio.gather(*readers, read(feed))

    readings = asyncio.run(play())
    assert record.text == "\n\n".join(part.text for part in record.messages if isinstance(part, Text))
    for events in readings:
        assert joined(events) == readings[-1]
        assert "".join(event.text for event in events if isinstance(event, Delta)) == record.text
        calls = [event.id for event in events if isinstance(event, ToolCall)]
        assert calls == [part.id for part in record.messages if isinstance(part, ToolUse)]


def test_the_first_text_goes_out_alone_and_what_follows_together():
    async def play():
        feed = Feed()
        batches = feed.follow()
        feed.publish(Delta("a"))
        first, second = await anext(batches), asyncio.ensure_future(anext(batches))
        await asyncio.sleep(0)
        feed.publish(Delta("b"))
        feed.publish(Delta("c"))
        return first, await second

    assert asyncio.run(play()) == ([Delta("a")], [Delta("bc")])
