"""Peer: Agno AgentOS with one agent, `bench`. Reads MODEL_URL and PEER_DB."""

import os

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS
from calculator import calculator
from openai import AsyncOpenAI, DefaultAioHttpClient

os.environ["AGNO_TELEMETRY"] = "false"  # If set, it overrides the agent's own flag.

client = AsyncOpenAI(base_url=os.environ["MODEL_URL"], api_key="unused", http_client=DefaultAioHttpClient())
agent = Agent(
    id="bench",
    model=OpenAIChat(id="scripted", base_url=os.environ["MODEL_URL"], api_key="unused", async_client=client),
    db=SqliteDb(db_file=os.environ["PEER_DB"]),
    instructions="You are a helpful assistant.",
    tools=[calculator],
    add_history_to_context=True,
    num_history_runs=10,
    telemetry=False,
)
app = AgentOS(agents=[agent], telemetry=False, tracing=False, docs_enabled=False).get_app()
