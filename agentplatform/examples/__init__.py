"""The example agents, with their tools and data. See docs/goals-and-flows.md."""
