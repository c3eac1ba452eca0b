"""Peer: FastAPI and LangChain's `create_agent`, in the platform's HTTP shape. Reads MODEL_URL and PEER_DB."""

import json
import os
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import langsmith
from calculator import calculator
from fastapi import FastAPI
from fastapi.responses import JSONResponse, Response, StreamingResponse
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, ModelResponse, wrap_model_call
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from openai import DefaultAioHttpClient
from pydantic import BaseModel, SecretStr

HISTORY = 10

langsmith.configure(enabled=False)


class Message(BaseModel):
    text: str
    stream: bool = False


@wrap_model_call
async def recent(request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]) -> ModelResponse:
    """Send the model this exchange and the HISTORY before it. The whole conversation stays stored."""
    starts = [i for i, message in enumerate(request.messages) if isinstance(message, HumanMessage)]
    return await handler(request.override(messages=request.messages[starts[-HISTORY - 1 :][0] :]))


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    model = ChatOpenAI(
        model="scripted",
        base_url=os.environ["MODEL_URL"],
        api_key=SecretStr("unused"),
        stream_usage=True,
        http_async_client=DefaultAioHttpClient(),
    )
    async with AsyncSqliteSaver.from_conn_string(os.environ["PEER_DB"]) as saver:
        await saver.setup()
        app.state.agent = create_agent(
            model, [calculator], system_prompt="You are a helpful assistant.", middleware=[recent], checkpointer=saver
        )
        yield


app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})


@app.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@app.post("/api/v1/agents/bench/conversations/", status_code=201)
async def start() -> dict[str, str]:
    return {"id": str(uuid.uuid4())}


@app.post("/api/v1/conversations/{conversation}/messages/")
async def say(conversation: str, message: Message) -> Response:
    state = {"messages": [HumanMessage(message.text)]}
    config: RunnableConfig = {"configurable": {"thread_id": conversation}}
    if message.stream:
        return StreamingResponse(events(state, config), media_type="text/event-stream")
    result = await app.state.agent.ainvoke(state, config)
    return JSONResponse({"text": result["messages"][-1].text})


async def events(state: dict[str, Any], config: RunnableConfig) -> AsyncIterator[str]:
    async for chunk, _ in app.state.agent.astream(state, config, stream_mode="messages"):
        if isinstance(chunk, AIMessageChunk) and chunk.content:
            yield f"data: {json.dumps({'type': 'delta', 'text': chunk.content})}\n\n"
    yield 'data: {"type": "done"}\n\n'
