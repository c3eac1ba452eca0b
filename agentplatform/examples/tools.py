"""The plugin. Importing these modules registers their tools."""

from agentplatform.examples import events, flights, football, invoices, time_off

__all__ = ["events", "flights", "football", "invoices", "time_off"]
