"""OpenAI's Responses API, through LangChain. Nothing is stored there, so reasoning travels with the messages."""

from typing import Any

import httpx2
import msgspec
import openai
import openai.resources.responses  # The SDK would import it at its first request, on the event loop.
from langchain_core.exceptions import IncompleteStreamError, ModelError
from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_openai import ChatOpenAI
from langsmith import tracing_context
from pydantic import SecretStr

from runtime.engine.records import Usage
from runtime.providers.base import Call, Endpoint, Function, Message, OnText, Reply, Request, Signed
from runtime.providers.failures import ModelFailure, cut_off, filtered, in_mid_answer
from runtime.providers.transport import Guarded

NO_REQUESTS = httpx2.Client(transport=httpx2.BaseTransport())
"""LangChain also builds a blocking client. This one can send nothing."""


async def stream(endpoint: Endpoint, root: str, request: Request, on_text: OnText) -> Reply:
    model = ChatOpenAI(
        model=request.model,
        base_url=root,
        api_key=SecretStr("set by the transport"),
        openai_proxy=None,
        http_client=NO_REQUESTS,
        http_async_client=httpx2.AsyncClient(transport=Guarded(endpoint, request.timeout)),
        max_retries=0,
        temperature=request.temperature,
        use_responses_api=True,
        output_version="responses/v1",
        store=False,
        include=["reasoning.encrypted_content"],
        require_finish_signal=True,
    )
    # Unless told otherwise, this API makes every optional parameter a required one.
    tools = [tool | {"function": tool["function"] | {"strict": False}} for tool in request.tools]
    options: dict[str, Any] = {"tools": tools} if tools else {}
    chunks = []
    try:
        with tracing_context(enabled=False):
            async for chunk in model.astream([for_langchain(message) for message in request.messages], **options):
                chunks.append(chunk)
                if text := str(chunk.text):  # LangChain's subclass of str cannot be written as JSON.
                    on_text(text)
    except (openai.OpenAIError, ModelError, ValueError) as error:
        raise failure_behind(error) from error
    return reply_of(add_ai_message_chunks(*chunks))


def failure_behind(error: Exception) -> ModelFailure:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ModelFailure):
            return cause
        cause = cause.__cause__
    return cut_off() if isinstance(error, IncompleteStreamError) else in_mid_answer(str(error).encode())


def for_langchain(message: Message) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.to_builtins(message)
    if signed := plain.pop("signed", None):  # Each call keeps its place, but as it was mended since.
        calls = {call["id"]: call["function"] for call in plain["tool_calls"]}
        plain["content"] = [item | calls.get(item.get("call_id"), {}) for item in signed["content"]]
    return plain


def reply_of(whole: AIMessageChunk) -> Reply:
    if (whole.response_metadata.get("incomplete_details") or {}).get("reason") == "content_filter":
        raise filtered()
    calls = [
        Call(each["id"] or "", Function(each["name"] or "", each["args"] or "")) for each in whole.tool_call_chunks
    ]
    reply = Reply(Message("assistant", str(whole.text), calls, signed=Signed(whole.content)), Usage())
    reply.priced_as = whole.response_metadata.get("model_name", "")
    if counts := whole.usage_metadata:
        reply.usage = Usage(counts["input_tokens"], counts["output_tokens"], counts["total_tokens"])
        reply.cache_read = counts.get("input_token_details", {}).get("cache_read", 0)
    return reply
