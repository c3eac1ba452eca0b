"""A workflow as one agent. Rowboat's start agent is the agent itself, and the others are its team."""

import re
from typing import Any

from builder import limits
from builder.errors import Invalid, Problem
from builder.importers.notes import Notes
from builder.importers.rowboat.models import Models
from builder.importers.rowboat.names import Names, by_name
from builder.importers.rowboat.prompts import MENTION, Prompts, kind_and_name, mentioned
from builder.importers.rowboat.tools import Tools
from builder.importers.rowboat.workflow import Agent, Workflow, quoted
from builder.spec.agent import slug_of
from builder.spec.base import suggestion
from builder.spec.role import RAG_SEARCH
from builder.spec.team import MAIN

WORKING_TYPES = ("conversation", "pipeline", "escalation")
PRESENTER = "A pipeline works on each of the user's messages. Give the user its result, whole and unchanged."


class Team:
    def __init__(self, workflow: Workflow, notes: Notes) -> None:
        self.workflow, self.notes = workflow, notes
        self.name = workflow.name or workflow.start_agent
        self.tools, self.prompts = Tools(workflow, slug_of(self.name), notes), Prompts(workflow, notes)
        self.models = Models(notes)
        self.agents = by_name(workflow.agents, "agent", notes)
        self.pipelines = by_name(workflow.pipelines or [], "pipeline", notes)
        self.steps = {name: steps for name in self.pipelines if (steps := self.steps_of(name))}
        self.piped = {name for steps in self.steps.values() for name in steps}
        self.start = self.agents.get(workflow.start_agent)
        self.bases: dict[frozenset[str], str] = {}

        # The start agent is a member too if a pipeline needs it as one.
        self.members = [each for each in self.agents.values() if each is not self.start or each.name in self.piped]
        names = Names(MAIN)
        self.ids = {("agent", each.name): names.free(each.name) for each in self.members}
        self.ids |= {("pipeline", name): names.free(name) for name in self.steps}

    def agent_file(self) -> dict[str, Any]:
        main = self.main()
        team = [self.member(agent, main.get("model", {})) for agent in self.members]
        pipelines = [
            {
                "name": self.ids["pipeline", name],
                "description": self.pipelines[name].description,
                "members": [self.ids["agent", step] for step in steps],
            }
            for name, steps in self.steps.items()
        ]
        self.tools.warn_of_unused()
        about = self.workflow.description or (self.start.description if self.start else "")
        parts = {"team": team, "pipelines": pipelines, **self.prompts.keys()}
        return {"name": self.name, "description": about, **main, **parts}

    def steps_of(self, pipeline: str) -> list[str]:
        listed = self.pipelines[pipeline].agents
        steps = [name for name in listed if name in self.agents and not self.agents[name].disabled]
        if lost := [name for name in listed if name not in steps]:
            self.notes.warn(f'The pipeline "{pipeline}" goes without its missing or disabled steps {quoted(lost)}.')
        if not steps:
            self.notes.warn(f'The pipeline "{pipeline}" has no step, and is left out.')
        return steps

    def main(self) -> dict[str, Any]:
        name = self.workflow.start_agent
        if agent := self.start:
            if agent.is_internal or agent.disabled:
                state = "disabled" if agent.disabled else "internal"
                self.notes.warn(f'The start agent "{name}" is {state} in Rowboat. Here it answers the user.')
            role = self.role(agent, is_internal=False)
            examples = role.pop("example_conversation")
            return role | {"prompt": f"{role['prompt']}\n\nExamples:\n{examples}"} if examples else role
        if name not in self.steps:
            hint = suggestion(name, [*self.agents, *self.steps])
            raise Invalid(Problem(("startAgent",), f'there is no agent "{name}", nor such a pipeline. {hint}'))
        self.notes.warn(f'Rowboat shows nothing of the start pipeline "{name}". Here the user gets its last answer.')
        return {"prompt": PRESENTER, "start": self.ids["pipeline", name], "handoffs": [], "history": -1}

    def member(self, agent: Agent, main_model: dict[str, Any]) -> dict[str, Any]:
        name, is_internal = self.ids["agent", agent.name], agent.is_internal or agent.name in self.piped
        if agent.disabled:
            self.notes.warn(f'"{agent.name}" is disabled. It is in the team, but nobody hands over to it.')
        elif agent.type not in WORKING_TYPES:
            self.notes.warn(f'"{agent.name}" is a {agent.type} agent. It is in the team, but does not run by itself.')
        if is_internal and not agent.is_internal:
            self.notes.warn(f'"{agent.name}" is a step of a pipeline, so it is internal here.')
        role, calls = self.role(agent, is_internal=is_internal), agent.max_calls_per_parent_agent
        if calls is None:
            calls = 3 if self.workflow.is_early or not is_internal else 1
        return role | {
            "name": name,
            "title": agent.name if name != agent.name else "",
            "description": agent.description,
            "model": self.models.beside(main_model, role["model"]),
            "visibility": "internal" if is_internal else "user_facing",
            "control": agent.control_type,
            "max_calls": self.within(agent, "maxCallsPerParentAgent", calls, limits.MODEL_ROUNDS),
        }

    def role(self, agent: Agent, *, is_internal: bool) -> dict[str, Any]:
        """In Rowboat a mention grants what it names. Here the lists do, and a mention only takes the new name."""
        wanted = dict.fromkeys([*agent.tools, *mentioned(agent, "tool")])
        tools = {name: self.tools.use(name) for name in wanted if self.tools.has(name)}
        if lost := [name for name in agent.tools if name not in tools]:
            self.notes.warn(f'"{agent.name}" lists tools that the file does not have: {quoted(lost)}.')
        targets = self.targets(agent, is_internal=is_internal)
        names = targets | {("tool", name): new for name, (new, _) in tools.items()}
        names |= {("prompt", name): new for name, new in self.prompts.names.items()}

        def renamed(mention: re.Match[str]) -> str:
            kind, name = kind_and_name(mention)
            if kind == "agent" and name in self.agents and (kind, name) not in names:
                return f'"{name}"'  # Itself, or one of whom `targets` has warned.
            return f"[@{kind}:{names.get((kind, name), name)}]"

        prompt = [MENTION.sub(renamed, agent.instructions), self.prompts.appendix(agent)]
        return {
            "prompt": "\n\n".join(filter(None, prompt)),
            "example_conversation": MENTION.sub(renamed, agent.examples).strip(),
            "model": self.models.choice(agent.model),
            "history": -1,
            "tools": [entry for _, entry in tools.values() if entry != RAG_SEARCH],
            "knowledge": self.knowledge(agent),
            "handoffs": list(targets.values()),
        }

    def targets(self, agent: Agent, *, is_internal: bool) -> dict[tuple[str, str], str]:
        found = {}
        for name in dict.fromkeys([*agent.connected_agents, *mentioned(agent, "agent")]):
            if (other := self.agents.get(name)) is agent or not (other or name in agent.connected_agents):
                continue
            if not other or (other.disabled and other is not self.start):
                cause = "it is disabled" if other else "the file does not have it"
            elif "pipeline" in (agent.type, other.type):
                cause = "the steps of a pipeline neither call agents nor are called by them"
            elif is_internal and (other is self.start or not (other.is_internal or name in self.piped)):
                cause = "an internal member answers its caller, and calls only internal ones"
            else:
                found["agent", name] = MAIN if other is self.start else self.ids["agent", name]
                continue
            self.notes.warn(f'"{agent.name}" does not hand over to "{name}": {cause}.')
        called = (
            [] if agent.type == "pipeline" else [name for name in mentioned(agent, "pipeline") if name in self.steps]
        )
        return found | {("pipeline", name): self.ids["pipeline", name] for name in called}

    def knowledge(self, agent: Agent) -> list[dict[str, Any]]:
        """Agents with the same data sources share a base."""
        if not agent.rag_data_sources and not agent.has_rag_sources:
            return []
        number = f"-{len(self.bases) + 1}" if self.bases else ""
        base = self.bases.setdefault(frozenset(agent.rag_data_sources), f"{slug_of(self.name)}{number}")
        sources = f" ({', '.join(agent.rag_data_sources)})" if agent.rag_data_sources else ""
        self.notes.warn(
            f'The data sources of "{agent.name}"{sources} are not in the file. '
            f'Add their documents to the knowledge base "{base}".'
        )
        results = self.within(agent, "ragK", agent.rag_k, limits.SEARCH_RESULTS)
        return [{"base": base, "k": results, "returns": agent.rag_return_type}]

    def within(self, agent: Agent, key: str, number: int, most: int) -> int:
        if (kept := min(max(number, 1), most)) != number:
            self.notes.warn(f'The {key} of "{agent.name}" is {kept} here, in place of {number}.')
        return kept
