"""What an agent names, and only the runtime can look up. Each may be added after the deploy, so these only warn."""

from collections.abc import Iterator

from builder.models import Secret
from builder.spec.agent import AgentSpec
from builder.spec.base import suggestion
from builder.spec.llm import LlmStep
from runtime.knowledge.models import KnowledgeBase
from runtime.tools import local_servers


def missing_parts(workspace_id: int, spec: AgentSpec) -> Iterator[str]:
    bases = KnowledgeBase.objects.within(workspace_id).values_list("name", flat=True)
    for name in (each.base for task in spec.steps(LlmStep) for role in task.roles for each in role.knowledge):
        if name not in bases:
            hint = suggestion(name, bases) or f"Add it in the admin, or run: agentplatform knowledge add {name} PATH"
            yield f'There is no knowledge base "{name}" yet. {hint}'
    for name in (tool.mcp.server for tool in spec.tools() if tool.mcp):
        if name and name not in local_servers.configured():
            yield f'No administrator has set up the MCP server "{name}" in {local_servers.VARIABLE}.'
    if (name := spec.widget.identity_secret) and not Secret.objects.within(workspace_id).filter(name=name).exists():
        yield f'There is no secret "{name}" yet, so the widget refuses every signed visitor.'
