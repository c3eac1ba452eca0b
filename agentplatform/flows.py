"""What a plugin or a script imports to write a flow. See docs/goals-and-flows.md."""

from runtime.flows.agent import StandardAgent
from runtime.flows.fields import InputField, OutputField
from runtime.flows.messages import AgentResult, AgentStatus, Message
from runtime.flows.registration import flowagent

__all__ = ["AgentResult", "AgentStatus", "InputField", "Message", "OutputField", "StandardAgent", "flowagent"]
